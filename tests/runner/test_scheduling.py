"""Slots, retries, timeouts and callbacks."""

import pytest

from leoflow_artifact.model import Dag, Schedule, Task
from leoflow_runner.scheduler.priorities import priorities
from leoflow_runner.scheduler.retries import retry_delay

HEAD = """
import os, signal, time
from datetime import timedelta
from pathlib import Path
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, task

def note(what):
    def callback(context):
        with open("notes", "a") as file:
            cause = context.get("reason") or type(context.get("exception")).__name__
            file.write(f"{what} {cause}\\n")
    return callback
"""


def states(finished):
    assert finished.stdout, finished.stderr
    return {task_id: (task["state"], task["tries"]) for task_id, task in finished.json["tasks"].items()}


def notes(root):
    return sorted((root / "notes").read_text().splitlines())


@pytest.mark.parametrize(
    ("dag_options", "task_options", "flags"),
    [("", "", ["--slots", "2"]), ("max_active_tasks=2", "", []), ("", "pool='db', pool_slots=2", [])],
)
@pytest.mark.long
def test_as_many_run_at_once_as_the_limit_allows(project, run, dag_options, task_options, flags):
    source = f"""
with DAG("limits", {dag_options}):
    @task({task_options})
    def meet(number):
        mine = Path(f"running-{{number}}")
        mine.touch()
        Path(f"started-{{number}}").touch()
        # Tasks end in pairs, so the run hangs unless two run together.
        while len(list(Path().glob("started-*"))) % 2:
            time.sleep(0.01)
        most = len(list(Path().glob("running-*")))
        time.sleep(0.3)
        mine.unlink()
        return most

    for number in range(4):
        meet(number)
"""
    project({"dag.py": HEAD + source, "leoflow.yaml": "pools: {db: 4}"})
    seen = [task["xcom"]["return_value"] for task in run("dag.py", *flags).json["tasks"].values()]
    assert max(seen) == 2


def test_retries_timeouts_and_callbacks(project, run):
    source = """
callbacks = {f"on_{name}_callback": note(name) for name in ("retry", "failure", "success")}
with DAG("tries", default_args={"retries": 1, "retry_delay": timedelta(seconds=1)}, on_failure_callback=note("dag")):
    @task(**callbacks)
    def delayed(ti=None):
        if ti.try_number == 1:
            Path("failed-at").write_text(str(time.time()))
            raise KeyError
        return time.time() - float(Path("failed-at").read_text())

    delayed()
    BashOperator(task_id="slow", bash_command="sleep 600", execution_timeout=timedelta(seconds=0.5), **callbacks)
    task(lambda: os.kill(os.getpid(), signal.SIGKILL), task_id="killed")()
    BashOperator(task_id="past", bash_command="true", depends_on_past=True)
"""
    root = project({"dag.py": HEAD + source})
    finished = run("dag.py")
    assert states(finished) == {
        "delayed": ("success", 2),
        "slow": ("failed", 2),
        "killed": ("failed", 2),
        "past": ("success", 1),
    }
    assert finished.json["tasks"]["delayed"]["xcom"]["return_value"] >= 1
    assert "Killed" in finished.json["tasks"]["killed"]["error"]
    assert notes(root) == [
        "dag task_failure",
        "failure AirflowTaskTimeout",
        "retry AirflowTaskTimeout",
        "retry KeyError",
        "success NoneType",
    ]
    assert "ignores `depends_on_past`, which is set on past" in finished.stderr
    assert finished.status == 1


def test_fail_fast_stops_the_others_but_not_teardowns(project, run):
    source = """
with DAG("fast", fail_fast=True):
    setup = BashOperator(task_id="setup", bash_command="true")
    slow = BashOperator(task_id="slow", bash_command="sleep 600")
    teardown = BashOperator(task_id="teardown", bash_command="true").as_teardown(setups=setup)
    setup >> [slow, BashOperator(task_id="bad", bash_command="false")] >> teardown
    slow >> BashOperator(task_id="later", bash_command="true")
"""
    project({"dag.py": HEAD + source})
    assert states(run("dag.py")) == {
        "setup": ("success", 1),
        "bad": ("failed", 1),
        "slow": ("failed", 1),
        "later": ("skipped", 0),
        "teardown": ("success", 1),
    }


def test_a_run_that_times_out_fails(project, run):
    source = """
with DAG("late", dagrun_timeout=timedelta(seconds=1), on_failure_callback=note("dag")):
    BashOperator(task_id="slow", bash_command="sleep 600")
"""
    root = project({"dag.py": HEAD + source})
    finished = run("dag.py")
    assert (finished.json["state"], states(finished)) == ("failed", {"slow": ("skipped", 1)})
    assert notes(root) == ["dag timed_out"]


def test_sensor_timeouts(project, run):
    source = """
def sensor(task_id, **options):
    options = {"poke_interval": 0.3, "timeout": 1, **options}
    PythonSensor(task_id=task_id, python_callable=lambda: False, on_failure_callback=note(task_id), **options)

with DAG("sensors", default_args={"retries": 1, "retry_delay": timedelta(0)}):
    sensor("poke")
    sensor("reschedule", mode="reschedule", timeout=3)
    sensor("backoff", mode="reschedule", exponential_backoff=True, poke_interval=1, timeout=2)
    sensor("soft", mode="reschedule", soft_fail=True)
    sensor("capped", timeout=600, execution_timeout=timedelta(seconds=0.5))
"""
    root = project({"dag.py": HEAD + source})
    finished = run("dag.py")
    assert states(finished) == {
        **dict.fromkeys(["poke", "reschedule", "backoff"], ("failed", 1)),
        "soft": ("skipped", 1),
        "capped": ("failed", 2),
    }
    assert finished.json["tasks"]["reschedule"]["reschedules"] >= 1
    assert notes(root) == [
        "backoff AirflowSensorTimeout",
        "capped AirflowTaskTimeout",
        "poke AirflowSensorTimeout",
        "reschedule AirflowSensorTimeout",
    ]


def test_poking_sensors_that_hold_every_slot_are_named(project, start_run):
    source = """
with DAG("stuck"):
    PythonSensor(task_id="a_wait", python_callable=Path("made").exists, poke_interval=1)
    BashOperator(task_id="b_make", bash_command="touch made", cwd=".")
"""
    project({"dag.py": HEAD + source})
    notice = next(line for line in start_run("dag.py", "--slots", "1").stderr if "Poking sensors" in line)
    assert "hold every slot (a_wait) while `b_make` waits" in notice
    assert 'mode="reschedule"' in notice


def test_backoff_grows_up_to_its_cap():
    args = {"retry_exponential_backoff": 3, "max_retry_delay": {"$timedelta": 200}}
    task = Task("t", "bash", retry_delay_seconds=10, args=args)
    first, second, third, fourth = (retry_delay(task, tries, "t") for tries in range(1, 5))
    assert 10 <= first < 20
    assert 30 <= second < 60
    assert 90 <= third < 180
    assert fourth == 200


def test_a_priority_sums_the_weights_that_its_rule_reaches():
    tasks = (
        Task("top", "empty"),
        Task("left", "empty", depends_on=("top",), args={"priority_weight": 5, "weight_rule": "absolute"}),
        Task("right", "empty", depends_on=("top",)),
        Task("join", "empty", depends_on=("left", "right"), args={"weight_rule": "upstream"}),
    )
    assert priorities(Dag("d", "d.py", Schedule("none"), tasks=tasks)) == {
        "top": 8,
        "left": 5,
        "right": 2,
        "join": 8,
    }
