"""Files that commit 1351ecb wrote, as users have them stored. They are never edited or written again."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from compiling import compile_paths
from leoflow_artifact.document import from_document, to_document

HERE = Path(__file__).parent


@pytest.fixture
def stored(tmp_path):
    """Copies one of the folders here to where the commands run."""

    def copy(name):
        shutil.copytree(HERE / name, tmp_path, dirs_exist_ok=True)
        return tmp_path

    return copy


def read_json(path):
    return json.loads(path.read_text())


def test_an_artifact_of_format_2_opens_whole(stored, leoflow):
    document = read_json(stored("run") / "dag.json")
    dag = from_document(document)
    assert to_document(dag) == {**document, "schema_version": "2.1", "migrated_from": "2.0"}
    assert from_document(to_document(dag)) == dag
    graph = leoflow("graph", "dag.json")
    assert graph.status == 0, graph.stderr
    assert all(task_id in graph.stdout for task_id in ("extract", "hold", "poll", "load"))


def test_an_artifact_of_format_1_is_still_up_to_date(stored, leoflow):
    stored("format-1")
    checked = leoflow("compile", "greeting.py", "--target", "leoflow-1.0", "-o", "dag.json", "--check")
    assert checked.status == 0, checked.stderr


def test_a_baseline_accepts_all_of_its_findings(stored, leoflow):
    root = stored("baseline")
    accepted = {finding["rule"] for finding in read_json(root / "leoflow-baseline.json")["findings"]}
    with_baseline = leoflow("check", "--format", "json").rules
    (root / "leoflow.yaml").write_text("{}\n")
    # One by one, as a baseline sees them: a report lists some under another of the same cause.
    without = [found.rule for found in compile_paths([root]).diagnostics]
    # A rule that was added later may report more.
    assert accepted <= set(without)
    assert accepted.isdisjoint(with_baseline)


def test_a_projects_catalog_opens_whole(stored, leoflow):
    stored("catalog")
    shown = leoflow("catalog", "show", "ShipOperator").stdout
    for fact in (
        "airflow-provider-acme 1.0",
        "Templated fields: parcel",
        "parcel (required)",
        "express = False",
    ):
        assert fact in shown
    checked = leoflow("check", "--strict")
    assert checked.status == 0, checked.stderr


def test_the_native_path_uses_a_projects_catalog(stored, leoflow):
    stored("catalog")
    # Only that catalog knows the operator that the file imports, and there is no Airflow to fall back on.
    finished = leoflow("run", "shipping.py", "--task", "pack", "--python", "./missing", "--format", "json")
    assert finished.status == 0, finished.stderr
    pack = finished.json["tasks"]["pack"]
    assert (pack["path"], pack["xcom"]) == ("native", {"return_value": "packed"})


def test_a_state_database_opens_whole(stored, leoflow):
    root = stored("run")
    expected = read_json(root / "tasks.json")
    (listed,) = leoflow("runs", "--state", ".", "--format", "json").json["runs"]
    assert (listed["run_id"], listed["interrupted"]) == (expected["run_id"], True)
    assert leoflow("runs", expected["run_id"], "--state", ".", "--format", "json").json == expected
    assert leoflow("logs", "--state", ".").stdout == (root / "logs.txt").read_text()


def test_an_interrupted_run_resumes(stored, leoflow, airflow_python, airflow_env):
    root = stored("run")
    (root / "ready").touch()
    with closing(sqlite3.connect(root / "state.db")) as database, database:
        # As if it had just been interrupted, or the sensor would have timed out since.
        database.execute(
            "UPDATE instances SET started = :now, due = :now WHERE task_id = 'poll'", {"now": time.time()}
        )
    run_id = read_json(root / "tasks.json")["run_id"]
    flags = ["--state", ".", "--project", ".", "--python", airflow_python, "--format", "json"]
    finished = leoflow("run", "--resume", run_id, *flags, env=airflow_env)
    assert finished.status == 0, finished.stderr
    tasks = finished.json["tasks"]
    assert {(task["state"], task["tries"]) for task in tasks.values()} == {("success", 1)}
    assert tasks["poll"]["reschedules"] == 1
    # The conf, the XCom, the Variable and the date all come from before the interruption.
    assert tasks["load"]["xcom"]["return_value"] == ["eu", 3, "b-7", "2025-03-01"]
    assert not (root / "extracted").exists()
