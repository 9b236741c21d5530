import pytest

from leoflow_compiler.tools.lsp.settings import with_setting
from leoflow_shim.core.problems import Setting

HTTP = Setting(("connectors",), "http", is_item=True)
PIN = Setting(("compile", "env", "B"), "b")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "setting", "new"),
    [
        ("", HTTP, "connectors: [http]\n"),
        ("\ufeffconnectors: [aws]  # why\n", HTTP, "\ufeffconnectors: [aws, http]  # why\n"),
        ("connectors: [\n  aws,  # why\n]\n", HTTP, "connectors: [\n  aws, http,  # why\n]\n"),
        (
            "connectors:\n  # S3\n  - aws  # 😀\n\n# End\n",
            HTTP,
            "connectors:\n  # S3\n  - aws  # 😀\n  - http\n\n# End\n",
        ),
        ("connectors:\n- aws", HTTP, "connectors:\n- aws\n- http"),
        ("connectors:  # none\nignore: []\n", HTTP, "connectors: [http]  # none\nignore: []\n"),
        ("connectors: null\n", HTTP, "connectors: [http]\n"),
        ("ignore: []", HTTP, "ignore: []\nconnectors: [http]\n"),
        ("compile:\n    env:\n        A: 1.10\n", PIN, "compile:\n    env:\n        A: 1.10\n        B: b\n"),
        (
            "compile:\n  clock: |\n    x\n\na: 1\n",
            PIN,
            "compile:\n  clock: |\n    x\n  env:\n    B: b\n\na: 1\n",
        ),
        ("compile: {}\n", PIN, "compile: {env: {B: b}}\n"),
        ("a: 1\n", Setting(("on", "f('a: b')"), "...", True), "a: 1\n'on':\n  'f(''a: b'')': ['...']\n"),
        ("compile: {env: {B: mine}}\n", PIN, None),
        ("connectors: [http]\n", HTTP, None),
        ("ignore: &same [a]\nconnectors: *same\n", HTTP, None),
        ("compile: [\n", PIN, None),
    ],
)
def test_an_addition_keeps_the_rest(old, setting, new, newline):
    assert with_setting(old.replace("\n", newline), setting, newline) == (new and new.replace("\n", newline))
