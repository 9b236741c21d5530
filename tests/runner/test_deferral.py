import psutil

HEAD = """
import asyncio, os
from datetime import timedelta
from pathlib import Path
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, BaseOperator

def wait(task_id, name, **options):
    options = {"timeout": 600, "poke_interval": 0.5, **options}
    return FileSensor(task_id=task_id, filepath=name, deferrable=True, **options)
"""
SETTINGS = {"leoflow.yaml": "features: [deferrable]"}
TRIGGERS = """
    import os
    from airflow.sdk import BaseOperator
    from airflow.triggers.base import BaseTrigger, TaskSuccessEvent, TriggerEvent

    class Ends(BaseTrigger):
        def __init__(self, how):
            super().__init__()
            self.how = how

        def serialize(self):
            return "triggers.Ends", {"how": self.how}

        async def run(self):
            if self.how == "raises":
                raise ValueError("the trigger broke")
            yield TaskSuccessEvent(xcoms={"by": "trigger"}) if self.how == "task" else TriggerEvent((1, os.getpid()))

    class Defers(BaseOperator):
        def execute(self, context):
            context["ti"].xcom_push("before", os.getpid())
            self.defer(trigger=Ends(self.task_id.rstrip("2")), method_name="resume", kwargs={"kept": {2}})

        def resume(self, context, event, kept):
            return [repr(kept), *event]
"""


def file_system(root):
    return {"AIRFLOW_CONN_FS_DEFAULT": f"fs://?path={root}"}


def test_events_timeouts_and_failures(project, run):
    source = """
from triggers import Defers
with DAG("ends"):
    for how in ("event", "event2", "task", "raises"):
        Defers(task_id=how)
    wait("late", "never", timeout=1, retries=1)
    wait("soft", "never", timeout=1, soft_fail=True)
"""
    root = project({**SETTINGS, "dag.py": HEAD + source, "triggers.py": TRIGGERS})
    tasks = run("dag.py", env=file_system(root)).json["tasks"]
    assert {name: (task["state"], task["tries"]) for name, task in tasks.items()} == {
        **dict.fromkeys(["event", "event2", "task"], ("success", 1)),
        **dict.fromkeys(["raises", "late"], ("failed", 1)),
        "soft": ("skipped", 1),
    }
    first, second = (tasks[name]["xcom"] for name in ("event", "event2"))
    assert first["return_value"][:2] == ["{2}", 1]
    assert first["return_value"][2] == second["return_value"][2] != first["before"]
    assert tasks["task"]["xcom"]["by"] == "trigger"
    assert "the trigger broke" in tasks["raises"]["error"]
    assert tasks["late"]["error"].startswith("AirflowSensorTimeout")


def test_many_deferred_sensors_share_one_slot_and_one_process(
    project, start_run, until, tasks_of, airflow_env, monkeypatch
):
    source = """
with DAG("many"):
    for number in range(40):
        wait(f"wait_{number}", "made")
    work = "touch working; until test -e go; do sleep 0.1; done; touch made"
    BashOperator(task_id="work", bash_command=work, cwd=".", priority_weight=0)
"""
    root = project({**SETTINGS, "dag.py": HEAD + source})
    monkeypatch.setenv(*file_system(root).popitem())
    process = start_run("dag.py", "--slots", "1")
    until((root / "working").exists)
    assert [task["state"] for task in tasks_of().values()] == ["deferred"] * 40 + ["running"]
    assert len(psutil.Process(process.pid).children(recursive=True)) < 8
    (root / "go").touch()
    process.communicate()
    assert process.returncode == 0


def test_a_deferred_task_survives_a_killed_run(
    project, leoflow, run, start_run, until, tasks_of, monkeypatch
):
    root = project({**SETTINGS, "dag.py": HEAD + "with DAG('resumed'):\n    wait('wait', 'made')\n"})
    monkeypatch.setenv(*file_system(root).popitem())
    process = start_run("dag.py")
    until(lambda: tasks_of().get("wait", {}).get("state") == "deferred")
    process.kill()
    process.wait()
    (root / "made").touch()
    (listed,) = leoflow("runs", "--format", "json").json["runs"]
    finished = run("--resume", listed["run_id"])
    assert (finished.status, finished.json["tasks"]["wait"]["tries"]) == (0, 1)
    assert leoflow("logs", "--task", "wait").stdout.count("Poking for file") == 1
