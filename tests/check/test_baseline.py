import json

import pytest

from sources import dag_source

OLD = "from airflow.operators.dummy import DummyOperator"


@pytest.fixture
def accepted(project, leoflow):
    root = project(
        {
            "leoflow.yaml": "baseline: accepted.json",
            "dags/broken.py": dag_source("broken", "retrys=1"),
            "dags/old.py": dag_source("old", top=OLD),
        }
    )
    assert leoflow("check").status == 1
    assert leoflow("check", "--update-baseline", "--strict").status == 0
    return root


def entries(root):
    return [
        (one["file"], one["rule"]) for one in json.loads((root / "accepted.json").read_text())["findings"]
    ]


def test_entries_survive_moved_lines(accepted, project, leoflow):
    project({"dags/broken.py": "# moved\n\n" + dag_source("broken", "\n        retrys=1")})
    finished = leoflow("check", "--strict")
    assert (finished.status, finished.stdout) == (0, "")
    assert "no new problems (2 accepted by the baseline)" in finished.stderr


def test_only_new_findings_are_reported(accepted, project, leoflow):
    again = "    EmptyOperator(task_id='more', retrys=1)\n"
    project({"dags/broken.py": dag_source("broken", "retrys=1") + again})
    found = leoflow("check", "--format", "json").json["diagnostics"]
    assert [(one["rule"], one["line"]) for one in found] == [("unknown-argument", 6)]


def test_an_accepted_error_still_gives_no_artifact(accepted, leoflow):
    assert leoflow("compile").status == 0
    assert [path.name for path in accepted.glob("build/*")] == ["old"]
    assert leoflow("compile", "dags/broken.py", "--format", "json").rules == ["unknown-argument"]


def test_updating_for_one_file_keeps_the_entries_of_others(accepted, project, leoflow):
    project({"dags/old.py": dag_source("old")})
    leoflow("check", "dags/old.py", "--update-baseline")
    assert entries(accepted) == [("dags/broken.py", "unknown-argument")]


def test_a_damaged_baseline_is_named_and_can_be_written_anew(accepted, project, leoflow):
    project({"accepted.json": "<<<<<<< HEAD"})
    damaged = leoflow("check")
    assert (damaged.status, "the baseline is not JSON" in damaged.stderr) == (2, True)
    assert leoflow("check", "--update-baseline").status == 0
    assert len(entries(accepted)) == 2


def test_updating_needs_the_key(project, leoflow):
    project({"a.py": dag_source("a")})
    finished = leoflow("check", "--update-baseline")
    assert (finished.status, "`baseline: leoflow-baseline.json`" in finished.stderr) == (2, True)
