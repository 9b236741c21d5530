"""The files that we find, against real Airflow's own listing."""

import itertools
import json
import os
import random
import subprocess
import zipfile

import pytest

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.project.discover.files import discover

LIKELY = "from airflow import DAG"
FILES = {
    **dict.fromkeys(["keep.py", "old_load.py", "a_test.py", "b_draft.py", ".dot.py", "é 1.py"], LIKELY),
    **dict.fromkeys(["UPPER.PY", "notes.txt", "fake.zip"], LIKELY),
    "assets.py": "# AIRFLOW Asset",
    "helper.py": "# dag",
}
FOLDERS = ["", ".hidden", "legacy_jobs", "team", "team/old", "team/old/team", "named.py"]
PATTERNS = [
    r"old_.*",
    r"legacy",
    r".*_test\.py",
    r"*_draft.py",
    r"^team",
    r"^keep",
    r"team/old",
    r"team/",
    r"/team",
    r"/keep.py",
    r"old/",
    r"old$",
    r"!keep.py",
    r"!team/",
    r"*.py",
    r"**/old",
    r"team/**",
    r"team/*.py",
    r"team/**/keep.py",
    r".*",
    r"\.hidden",
    r".hidden",
    r"(?!keep)",
    r"(e)\1",
    r"[[:upper:]]",
    r"\pL\s\d",
    r"py\z",
    r"(?i)KEEP",
    r"[ab]_*",
    r"*.zip",
    r"pack.zip/in.py",
    r"linked",
    r"dags",
    r"keep.py#why",
    r"#",
    r"/",
    r"?",
    r"é*",
]

# Each file that Airflow goes on to import, or null if it can't list the folder.
LIST = """
import json, os, sys, zipfile
from airflow.utils.file import list_py_file_paths, might_contain_dag

def loaded(folder):
    for file in list_py_file_paths(folder):
        if file.endswith(".py"):
            yield file
            continue
        with zipfile.ZipFile(file) as archive:
            for name in archive.namelist():
                if name.endswith(".py") and "/" not in name and might_contain_dag(name, True, archive):
                    yield os.path.join(file, name)

def listing(folder):
    try:
        return sorted(os.path.join(os.path.realpath(os.path.dirname(f)), os.path.basename(f)) for f in loaded(folder))
    except RuntimeError:
        return None

with open(sys.argv[1], "w") as out:
    json.dump([listing(folder) for folder in sys.argv[2:]], out)
"""


def write_dags_folder(dags, chance):
    for folder, (name, text) in itertools.product([*FOLDERS, "../shared"], FILES.items()):
        (dags / folder).mkdir(parents=True, exist_ok=True)
        (dags / folder / name).write_text(text)
    for path in ("pack.zip", "team/pack.egg"):
        with zipfile.ZipFile(dags / path, "w") as archive:
            for name, text in {**FILES, "in.py": LIKELY, "deep/x.py": LIKELY}.items():
                archive.writestr(name, text)
    links = {"linked": "../shared", "alias.py": "keep.py", "broken.py": "nowhere"}
    links.update(chance.choice([{"again": "team"}, {"team/up": ".."}, *[{}] * 10]))
    for name, target in links.items():
        (dags / name).symlink_to(target)
    for folder in ("", "team"):
        lines = chance.sample(PATTERNS, chance.randrange(5))
        (dags / folder / ".airflowignore").write_text(chance.choice(["\n", "\r\n"]).join(lines))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    folders = [tree / str(seed) / "dags" for seed in range(40)]
    for seed, dags in enumerate(folders):
        dags.mkdir(parents=True)
        write_dags_folder(dags, random.Random(seed))
    return folders


def ours(folder):
    try:
        return sorted(discover([str(folder)], Workspace().projects(Options(no_cache=True))).files)
    except UsageError:
        return None


@pytest.mark.parametrize("version", [2, 3])
def test_the_same_files_are_found(version, folders, airflow_python, airflow2_python, airflow_env, tmp_path):
    python = airflow2_python if version == 2 else airflow_python
    environment = {**airflow_env, "AIRFLOW_HOME": str(tmp_path)}
    subprocess.run([python, "-c", LIST, tmp_path / "listed", *folders], env=environment, check=True)
    listed = json.loads((tmp_path / "listed").read_text())
    assert None in listed
    for dags, theirs in zip(folders, listed, strict=True):
        (dags.parent / "leoflow.yaml").write_text(f"airflow_version: {version}")
        assert ours(dags) == theirs, dags


@pytest.mark.parametrize(
    ("pins", "more"),
    [
        ("{}", {"b_draft.py"}),
        ("{core.dag_discovery_safe_mode: 'False'}", {"b_draft.py", "helper.py"}),
        ("{core.dag_ignore_file_syntax: glob}", {"a_test.py", "old_load.py", "legacy_jobs/x.py"}),
    ],
)
def test_an_airflow_2_repository(project, pins, more):
    names = [".hidden/h.py", "b_draft.py", "keep.py", "a_test.py", "old_load.py", "legacy_jobs/x.py"]
    root = project(
        {
            "leoflow.yaml": f"airflow_version: 2\ncompile: {{config: {pins}}}",
            "dags/.airflowignore": "old_.*\nlegacy\n.*_test\\.py\n*_draft.py\n",
            "dags/helper.py": "",
            ".tool/check.py": LIKELY,
            **{f"dags/{name}": LIKELY for name in names},
        }
    )
    assert {os.path.relpath(file, root / "dags") for file in ours(root)} == {".hidden/h.py", "keep.py", *more}
