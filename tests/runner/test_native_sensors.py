"""What only native sensors do. That they end as Airflow's do is among the cases of test_native.py."""

import json
import signal
import sqlite3

import psutil
import pytest

HEAD = """
from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG

MODES = {"poke": {}, "reschedule": {"mode": "reschedule"}, "deferred": {"deferrable": True}}

def sensors(name, path, **options):
    for mode, its_options in MODES.items():
        FileSensor(task_id=f"{name}_{mode}", filepath=path, poke_interval=0.2, timeout=3000, **its_options, **options)
"""
WAITING = {"poke": "running", "reschedule": "up_for_reschedule", "deferred": "deferred"}


@pytest.fixture
def write(project, monkeypatch):
    def write(source):
        root = project({"leoflow.yaml": "features: [deferrable]", "dag.py": HEAD + source})
        monkeypatch.setenv("AIRFLOW_CONN_FS_DEFAULT", f"fs://?path={root}")
        return root

    return write


def stored(root, query):
    with sqlite3.connect(root / ".leoflow/state.db", timeout=60) as database:
        return database.execute(query).fetchall()


def all_wait(root, count):
    if not (root / "working").exists():
        return False
    states = dict(stored(root, "SELECT task_id, state FROM instances"))
    waiting = [name for name, state in states.items() if WAITING.get(name.rpartition("_")[2], "") == state]
    return len(waiting) == count


def test_they_take_no_slot_and_keep_their_clocks_when_resumed(write, start_run, run, until, monkeypatch):
    root = write("""
with DAG("many"):
    for number in range(40):
        sensors(f"found{number}", "made")
    sensors("late", "{{ var.value.api_token }}", retries=1)
    BashOperator(task_id="work", bash_command="touch working; until test -e made; do sleep 0.1; done", cwd=".")
""")
    monkeypatch.setenv("AIRFLOW_VAR_API_TOKEN", "hunter22")
    process = start_run("dag.py", "--slots", "1", native=True)
    until(lambda: all_wait(root, 123))
    assert len(psutil.Process(process.pid).children(recursive=True)) < 10
    until(
        lambda: stored(root, "SELECT 1 FROM instances WHERE task_id = 'late_reschedule' AND reschedules > 1")
    )
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert all_wait(root, 123)

    stored(root, "UPDATE instances SET started = started - 3000, due = due - 3000 WHERE task_id LIKE 'late%'")
    (root / "made").touch()
    finished = run("--resume", stored(root, "SELECT run_id FROM runs")[0][0], native=True)
    for name, task in finished.json["tasks"].items():
        assert (task["path"], task["tries"]) == ("native", 1)
        if name.startswith("late"):
            assert task["error"].startswith("AirflowSensorTimeout")
        else:
            assert task["state"] == "success"
    log = "".join(text for (text,) in stored(root, "SELECT text FROM logs WHERE task_id = 'late_poke'"))
    # Once for each start, and not for each poke.
    assert log.count(f"Waiting for the file {root}/***\n") == 2
    assert "hunter22" not in log + finished.stdout + finished.stderr


def test_a_dag_that_fails_fast_ends_them(write, start_run, until):
    root = write("""
with DAG("fast", fail_fast=True):
    sensors("wait", "absent")
    BashOperator(task_id="work", bash_command="touch working; until test -e go; do sleep 0.1; done; false", cwd=".")
""")
    process = start_run("dag.py", native=True)
    until(lambda: all_wait(root, 3))
    (root / "go").touch()
    tasks = json.loads(process.communicate()[0])["tasks"]
    assert [tasks[f"wait_{mode}"]["state"] for mode in WAITING] == ["failed", "skipped", "skipped"]


def test_they_are_retried_if_their_process_dies(write, start_run, until):
    root = write("""
with DAG("dies"):
    sensors("wait", "made*", retries=1, retry_delay=timedelta(0))
    BashOperator(task_id="work", bash_command="touch working", cwd=".")
""")
    process = start_run("dag.py", native=True)
    until(lambda: all_wait(root, 3) and stored(root, "SELECT 1 FROM instances WHERE state = 'success'"))
    # It alone has the threads that match patterns.
    (loop,) = [one for one in psutil.Process(process.pid).children(recursive=True) if one.num_threads() > 1]
    loop.kill()
    (root / "made").touch()
    tasks = json.loads(process.communicate()[0])["tasks"]
    assert [(tasks[f"wait_{mode}"]["state"], tasks[f"wait_{mode}"]["tries"]) for mode in WAITING] == [
        ("success", 2)
    ] * 3


def test_a_sensor_that_airflow_deferred_is_resumed_natively(write, start_run, run, until):
    root = write("""
with DAG("moves"):
    FileSensor(task_id="wait_deferred", filepath="made", deferrable=True, poke_interval=0.2)
    BashOperator(task_id="work", bash_command="touch working", cwd=".")
""")
    process = start_run("dag.py")
    until(lambda: all_wait(root, 1))
    process.send_signal(signal.SIGINT)
    process.communicate()
    # As a run of leoflow 0.1.0 has it, whose sensors all took the generic path.
    stored(root, "UPDATE runs SET options = json_set(options, '$.no_native', json('false'))")
    (root / "made").touch()
    task = run("--resume", stored(root, "SELECT run_id FROM runs")[0][0], native=True).json["tasks"][
        "wait_deferred"
    ]
    assert (task["state"], task["path"], task["tries"]) == ("success", "native", 1)
