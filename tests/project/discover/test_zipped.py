"""Each command, on DAGs in a zip archive."""

import json
import shutil
import zipfile

import pytest

from sources import dag_source

ORDERS = """\
from airflow.sdk import DAG, task
from lib.names import NAME
from lib import work

with DAG(NAME):
    @task
    def total():
        print("total is", work.total())
    total()
"""
MEMBERS = {
    "orders.py": ORDERS,
    "other.py": dag_source("other"),
    "lib/__init__.py": "",
    "lib/names.py": "NAME = 'orders'",
    "lib/work.py": "def total():\n    return 6 * 7\n",
    "lib/never.py": dag_source("never"),
}


@pytest.fixture
def pack(project):
    root = project({"leoflow.yaml": "dependencies: []", "dags/notes.txt": ""})

    def write(changes=None):
        with zipfile.ZipFile(root / "dags/pack.zip", "w") as archive:
            for name, text in {**MEMBERS, **(changes or {})}.items():
                if text is not None:
                    archive.writestr(name, text)
        return root

    return write


def test_compile_follows_the_archive_through_the_cache(pack, leoflow):
    def compiled():
        finished = leoflow("compile", "-o", "out", "--prune")
        assert finished.status == 0, finished
        return {
            file.parent.name: json.loads(file.read_text())["source"] for file in root.glob("out/*/dag.json")
        }

    root = pack()
    assert (
        compiled() == compiled() == {"orders": "dags/pack.zip/orders.py", "other": "dags/pack.zip/other.py"}
    )
    pack({"lib/names.py": "NAME = 'orderz'", "other.py": None})
    assert compiled() == {"orderz": "dags/pack.zip/orders.py"}


def test_findings_lie_inside_the_archive(pack, leoflow):
    pack(
        {
            "lib/names.py": "\nNAME = 1 / 0",
            "other.py": dag_source("other", top="import gone  # leoflow: ignore[undeclared-import]"),
            "syntax.py": "# airflow dag\nwith DAG(:",
            "a.b.py": dag_source("dotted"),
            "compiled.pyc": "airflow dag",
        }
    )
    found = leoflow("check", "--affected", "dags/pack.zip", "--format", "json").json["diagnostics"]
    assert {(one["file"].removeprefix("dags/pack.zip/"), one["line"]) for one in found} == {
        ("lib/names.py", 2),
        ("syntax.py", 2),
        ("a.b.py", 1),
        ("compiled.pyc", 1),
    }
    assert "2 | NAME = 1 / 0" in leoflow("check", "dags/pack.zip/orders.py").stdout


@pytest.mark.parametrize("damage", [(b"6 * 7", b"6 * 8"), (b"PK\x01\x02", b"PK??"), (b"'other'", b"'OTHER'")])
def test_a_damaged_archive_is_an_error(pack, leoflow, damage):
    archive = pack() / "dags/pack.zip"
    archive.write_bytes(archive.read_bytes().replace(*damage))
    finished = leoflow("check", "--format", "json")
    assert (finished.status, finished.rules) == (1, ["load-error"])


def test_diff_sees_a_change_in_zipped_code(pack, leoflow, tmp_path_factory):
    old = shutil.copytree(pack(), tmp_path_factory.mktemp("old") / "project")
    assert "No changes." in leoflow("diff", old / "dags/pack.zip", "dags/pack.zip").stdout
    pack({"lib/work.py": "def total():\n    return 43\n"})
    finished = leoflow("diff", old, ".", "--exit-code")
    assert (finished.status, "total" in finished.stdout) == (1, True), finished


def test_fix_leaves_an_archive_alone(pack, leoflow):
    archive = (
        pack({"other.py": "from airflow import DAG\nDAG('other', schedule_interval=None)"}) / "dags/pack.zip"
    )
    before = archive.read_bytes()
    finished = leoflow("fix")
    assert finished.status in (0, 1), finished
    assert archive.read_bytes() == before


def test_verify(pack, leoflow, airflow_python):
    pack()
    finished = leoflow("verify", "--python", airflow_python)
    assert (finished.status, "2 equal" in finished.stdout + finished.stderr) == (0, True), finished


@pytest.mark.parametrize("top", ["", "import sqlalchemy\n"], ids=["native", "generic"])
def test_run(pack, leoflow, airflow_python, top):
    pack({"orders.py": top + ORDERS})
    finished = leoflow("run", "dags/pack.zip", "--dag", "orders", "--python", airflow_python)
    assert finished.status == 0, finished
    assert "total is 42" in leoflow("logs", "--task", "total").stdout
