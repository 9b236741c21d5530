"""A result from another place, or from before a change that no file's content shows, must not be used."""

import shutil
import subprocess

import pytest

from leoflow_compiler.core.cache.checkout import Checkout
from leoflow_compiler.core.cache.store import Cache
from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.project.config.model import Options

# Each makes `NAME` from where the checkout lies. The first is at `<top>/dev/one`.
BY_PLACE = {
    "renamed": "from os.path import abspath as whole\nNAME = whole('.').split('/')[-1]",
    "imported": "from helper import __file__ as file\nNAME = file.split('/')[-2]",
    "by_key": "NAME = globals()['__file__'].split('/')[-2]",
    "source": "from inspect import getsourcefile\nNAME = getsourcefile(lambda: 0).split('/')[-2]",
    "relative": "import os\nNAME = os.path.relpath('.', '/').split('/')[-1]",
    "climbs": "NAME = open('../one/name.txt').read()",
    "joined": "import os\nNAME = open(os.path.join('<top>/dev', 'one', 'name.txt')).read()",
    "joined_for_second": "import os\nNAME = open(os.path.join('<top>/prod', 'two', 'name.txt')).read()",
}
READER = """
from pathlib import Path
from airflow.sdk import DAG

dag = DAG("reader", description=(Path(__file__).parent / "local" / "note.txt").read_text())
"""


@pytest.fixture(autouse=True)
def own_settings(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LEOFLOW_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("LEOFLOW_ALLOW_PATHS")


def outcome(root, *, no_cache=False):
    files = compile_paths([root], Options(no_cache=no_cache)).files
    return [(one.file, one.diagnostics, one.artifacts) for one in files]


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def test_every_way_to_a_checkouts_path_ties_the_result_to_it(tmp_path):
    first, second = tmp_path / "dev/one", tmp_path / "prod/two"
    first.mkdir(parents=True)
    for name, text in {"leoflow.yaml": "{}", "helper.py": "", "name.txt": "n"}.items():
        (first / name).write_text(text)
    for name, code in BY_PLACE.items():
        source = f"from airflow.sdk import DAG\n{code}\ndag = DAG('{name}_' + NAME)\n"
        (first / f"{name}.py").write_text(source.replace("<top>", str(tmp_path)))
    shutil.copytree(first, second)
    outcome(first)
    assert outcome(second) == outcome(second, no_cache=True)


def test_what_git_ignores_is_hidden_though_no_file_of_the_checkout_changed(tmp_path):
    main, linked = tmp_path / "main", tmp_path / "linked"
    (main / "local").mkdir(parents=True)
    (main / "reader.py").write_text(READER)
    (main / "local/note.txt").write_text("zq81wvmarker")
    patterns = tmp_path / "patterns"
    for command in (["init"], ["config", "core.excludesFile", patterns], ["add", "."], ["commit", "-m", "a"]):
        git(main, *command)
    git(main, "worktree", "add", linked)

    def is_shown():
        [(_, _, [artifact])] = outcome(linked)
        return "zq81wvmarker" in artifact.text

    git(linked, "rm", "--cached", "local/note.txt")
    assert is_shown()
    patterns.write_text("note.txt")
    assert not is_shown()
    patterns.unlink()
    (main / ".git/info").mkdir(exist_ok=True)
    (main / ".git/info/exclude").write_text("local/")
    assert not is_shown()
    git(linked, "add", "-f", "local/note.txt")
    assert is_shown()
    git(linked, "rm", "--cached", "local/note.txt")
    assert not is_shown()


@pytest.mark.parametrize("is_folder", [True, False])
def test_a_link_that_leads_elsewhere_is_a_miss_though_the_content_is_the_same(tmp_path, is_folder):
    for name in ("inside", "outside"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.sql").write_text("select 1")
    (tmp_path / "sql").symlink_to("inside")
    (tmp_path / "a.sql").symlink_to("sql/a.sql")
    checkout = Checkout.holding(str(tmp_path))
    read = tmp_path / ("sql/a.sql" if is_folder else "a.sql")
    Cache(enabled=True).put("key", checkout, "value", [("read", str(read))])
    assert Cache(enabled=True).get("key", checkout) == "value"
    (tmp_path / "sql").unlink()
    (tmp_path / "sql").symlink_to("outside")
    assert Cache(enabled=True).get("key", checkout) is None


@pytest.mark.parametrize("tied", [True, False])
def test_a_result_from_a_revisions_copy_serves_only_copies(tied):
    Cache(enabled=True).put("key", Checkout("/first/repo", "/repo"), "value", [], tied=tied)
    assert Cache(enabled=True).get("key", Checkout("/second/repo", "/repo")) == "value"
    assert Cache(enabled=True).get("key", Checkout("/repo", "/repo")) is None
