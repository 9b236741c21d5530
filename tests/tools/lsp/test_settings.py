import pytest

from leoflow_compiler.tools.lsp.settings import with_settings

HTTP = {"connectors": ["http"]}
PIN = {"compile": {"env": {"B": "b"}}}


@pytest.mark.parametrize(
    ("old", "addition", "new"),
    [
        ("connectors: [aws]  # why\n", HTTP, "connectors: [http, aws]  # why\n"),
        ("connectors:\n  - aws\n", HTTP, "connectors:\n  - http\n  - aws\n"),
        ("connectors:\n- aws\n", HTTP, "connectors:\n- http\n- aws\n"),
        ("connectors:\nignore: []\n", HTTP, "connectors: [http]\nignore: []\n"),
        ("ignore: []", HTTP, "ignore: []\nconnectors:\n- http\n"),
        ("compile:\n  env:\n    A: 1.10\n", PIN, "compile:\n  env:\n    B: b\n    A: 1.10\n"),
        ("compile: {}\n", PIN, "compile: {env: {B: b}}\n"),
        ("compile: {env: {B: mine}}\n", PIN, None),
        ("compile: [\n", PIN, None),
    ],
)
def test_an_addition_keeps_the_rest(old, addition, new):
    assert with_settings(old, addition, "\n") == new
