import os

import pytest

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.project.discover.files import discover

LIKELY = "from airflow import DAG"


@pytest.fixture
def roots(tmp_path, monkeypatch):
    """Each file found, with its project's root."""
    monkeypatch.chdir(tmp_path)

    def find(*paths, **options):
        files = discover(paths, Workspace().projects(Options(**options))).files
        return {os.path.relpath(file): os.path.relpath(config.root) for file, config in files.items()}

    return find


def test_a_folder_gives_only_likely_dag_files(project, roots):
    project(
        {
            "orders.py": LIKELY,
            "deep/er/assets.py": "import AIRFLOW; Asset",
            "helper.py": "def dag(): ...",
            "hooks.py": "import airflow",
            "notes.txt": LIKELY,
            ".hidden/a.py": LIKELY,
            "env/pyvenv.cfg": "",
            "env/lib/a.py": LIKELY,
        }
    )
    assert set(roots(".")) == {"orders.py", "deep/er/assets.py", ".hidden/a.py"}


def test_a_named_file_is_always_taken_and_only_once(project, roots):
    project({".airflowignore": "*.py", "helper.py": ""})
    assert list(roots("helper.py", "./helper.py", ".")) == ["helper.py"]


def test_a_missing_path_is_refused(roots):
    with pytest.raises(UsageError, match="no file or folder"):
        roots("nowhere.py")


@pytest.mark.parametrize(
    ("patterns", "ignored"),
    [
        ("a.py", {"a.py", "old/a.py", "new/old/a.py"}),
        ("/a.py", {"a.py"}),
        ("old/", {"old/a.py", "old/b.py", "new/old/a.py"}),
        ("a.py/", set()),
        ("old/*.py\n!old/b.py", {"old/a.py"}),
        ("old\n!old/b.py", {"old/a.py", "old/b.py", "new/old/a.py"}),
        ("*.py\n!/*", set()),
        ("new/**/a.py", {"new/old/a.py"}),
        ("# all\n\nb.py  # and why\n/\n", {"old/b.py"}),
    ],
)
def test_airflowignore(project, roots, patterns, ignored):
    files = {"a.py", "old/a.py", "old/b.py", "new/old/a.py"}
    project({".airflowignore": patterns} | dict.fromkeys(files, LIKELY))
    assert files - set(roots(".")) == ignored


def test_a_nested_airflowignore_rules_only_its_folder(project, roots):
    project({".airflowignore": "a.py", "one/.airflowignore": "!a.py", "one/a.py": LIKELY, "two/a.py": LIKELY})
    assert set(roots(".")) == {"one/a.py"}


def test_an_airflowignore_above_the_given_folder_applies(project, roots):
    project({"leoflow.yaml": "", ".airflowignore": "dags/a.py", "dags/a.py": LIKELY, "dags/b.py": LIKELY})
    assert set(roots("dags")) == {"dags/b.py"}


def test_a_bad_glob_is_located(project, roots):
    project({".airflowignore": "a.py\nb\\"})
    with pytest.raises(UsageError) as raised:
        roots(".")
    assert [found.line for found in raised.value.diagnostics] == [2]


def test_links_are_followed_but_not_round_a_loop(project, roots):
    root = project({"app/leoflow.yaml": "", "app/a.py": LIKELY, "shared/b.py": LIKELY, "other.py": LIKELY})
    for name, target in {"up": "..", "here": ".", "self.py": "self.py", "linked": "../shared"}.items():
        (root / "app" / name).symlink_to(target)
    assert roots("app") == {"app/a.py": "app", "shared/b.py": "app"}


def test_the_nearest_config_gives_the_root(project, roots):
    project({"leoflow.yaml": "", "dags/a.py": LIKELY, "team/leoflow.yaml": "", "team/dags/b.py": LIKELY})
    assert roots(".") == {"dags/a.py": ".", "team/dags/b.py": "team"}


def test_with_no_config_the_root_is_the_work_tree_or_what_was_given(project, roots):
    project({"repo/.git/HEAD": "", "repo/dags/a.py": LIKELY, "loose/dags/b.py": LIKELY})
    assert roots("repo/dags") == {"repo/dags/a.py": "repo"}
    assert roots("loose") == {"loose/dags/b.py": "loose"}
    assert roots("loose/dags/b.py") == {"loose/dags/b.py": "loose/dags"}


def test_a_named_config_replaces_the_nearest(project, roots):
    project({"ci.yaml": "", "dags/leoflow.yaml": "broken: [", "dags/a.py": LIKELY})
    assert roots("dags", config="ci.yaml") == {"dags/a.py": "."}
