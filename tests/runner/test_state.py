"""Interrupted runs, runs side by side, and the edit loop."""

import json
import signal
import sqlite3

import psutil
import pytest

HEAD = """
import time
from pathlib import Path
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, task
"""

STOPPABLE = """
with DAG("stoppable"):
    once = BashOperator(task_id="once", bash_command="echo ran >> once; echo kept", cwd=".")
    hang = "test -e go || { setsid sleep 600 & echo $$ $! > pids.new; mv pids.new pids; wait; }; echo $KEPT"
    BashOperator(task_id="hang", bash_command=hang, cwd=".", env={"KEPT": once.output}, append_env=True)
"""

EDITED = """
with DAG("edited"):
    wait = PythonSensor(task_id="wait_for_file", python_callable=lambda: False, timeout=600)
    first = wait >> BashOperator(task_id="first", bash_command="echo ran >> first; echo {{ ds }}", cwd=".")
    first >> BashOperator(task_id="second", bash_command="echo old {{ ti.xcom_pull('first') }}")
"""


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.long
def test_a_stopped_run_leaves_no_process_and_resumes(project, leoflow, run, start_run, until, how, native):
    root = project({"dag.py": HEAD + STOPPABLE})
    process = start_run("dag.py", native=native)
    until((root / "pids").exists)
    (listed,) = leoflow("runs", "--format", "json").json["runs"]
    assert "still going" in run("--resume", listed["run_id"]).stderr
    started = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    assert set(map(int, (root / "pids").read_text().split())) <= set(started)

    process.send_signal(how)
    assert process.wait() == (130 if how == signal.SIGINT else -how)
    until(lambda: not any(map(is_alive, started)))
    assert "interrupted" in leoflow("runs").stdout

    (root / "go").touch()
    resumed = run("dag.py", "--resume", listed["run_id"], native=native)
    assert (resumed.status, resumed.json["run_id"]) == (0, listed["run_id"])
    assert resumed.json["tasks"]["hang"]["xcom"] == {"return_value": "kept"}
    assert (root / "once").read_text() == "ran\n"


def test_a_resumed_sensor_keeps_its_clock(project, run, start_run, until, tasks_of):
    source = """
with DAG("clock"):
    for mode in ("poke", "reschedule"):
        PythonSensor(task_id=mode, mode=mode, python_callable=lambda: False, poke_interval=1, timeout=3000)
"""
    root = project({"dag.py": HEAD + source})
    process = start_run("dag.py")
    until(lambda: tasks_of().get("reschedule", {}).get("reschedules"))
    process.kill()
    process.wait()
    with sqlite3.connect(root / ".leoflow/state.db") as database:
        database.execute("UPDATE instances SET started = started - 3000")
        (run_id,) = database.execute("SELECT run_id FROM runs").fetchone()
    tasks = run("--resume", run_id).json["tasks"]
    assert [(task["tries"], task["error"].partition(":")[0]) for task in tasks.values()] == [
        (1, "AirflowSensorTimeout")
    ] * 2


@pytest.mark.long
def test_two_runs_at_once_keep_their_own_results(project, leoflow, start_run):
    source = """
with DAG("twins"):
    @task
    def meet(params=None):
        Path(params["me"]).touch()
        while not Path(params["other"]).exists():
            time.sleep(0.02)
        return params["me"]

    task(lambda name: name, task_id="echo")(meet())
"""
    project({"dag.py": HEAD + source})
    processes = [
        start_run("dag.py", "--date", "2025-01-01", "--conf", json.dumps({"me": me, "other": other}))
        for me, other in ("ab", "ba")
    ]
    results = [json.loads(process.stdout.read()) for process in processes]
    assert [result["tasks"]["echo"]["xcom"]["return_value"] for result in results] == ["a", "b"]
    assert len({one["run_id"] for one in leoflow("runs", "--format", "json").json["runs"]}) == 2


@pytest.mark.long
def test_the_edit_loop(project, leoflow, run):
    root = project({"dag.py": HEAD + EDITED})
    dry = run("dag.py", "--dry-run", "--date", "2025-03-01", format="text")
    assert "bash_command: echo ran >> first; echo 2025-03-01" in dry.stdout
    assert "bash_command: echo old <return_value of first>" in dry.stdout
    assert not (root / "first").exists()
    assert not (root / ".leoflow/state.db").exists()

    assert run("dag.py", "--mark-success", "wait_.*", "--date", "2025-03-01").status == 0
    project({"dag.py": HEAD + EDITED.replace("old", "new {{ ds }}")})
    tasks = run("dag.py", "--task", "second").json["tasks"]
    assert {name: task["xcom"] for name, task in tasks.items()} == {
        "second": {"return_value": "new 2025-03-01 2025-03-01"}
    }
    assert (root / "first").read_text() == "ran\n"
    assert "new 2025-03-01" in leoflow("logs").stdout
    assert "did you mean `second`?" in run("dag.py", "--task", "secnd").stderr


def test_a_failure_shows_its_cause(project, run):
    source = (
        "with DAG('d'):\n    BashOperator(task_id='load', bash_command='echo ::group::no such table; exit 3')"
    )
    project({"dag.py": HEAD + source})
    shown = run("dag.py", format="text").stdout
    assert "load failed on try 1: AirflowException: Bash command failed" in shown
    assert "INFO - ::group::no such table" in shown


def test_state_that_cant_be_read_is_named(project, leoflow):
    root = project({"broken/state.db": "not a database" * 100, "newer/.keep": ""})
    with sqlite3.connect(root / "newer/state.db") as database:
        database.execute("PRAGMA user_version = 99")
    assert "a newer leoflow wrote it" in leoflow("runs", "--state", "newer").stderr
    assert "file is not a database" in leoflow("runs", "--state", "broken").stderr
