import json
import re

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
    from airflow.triggers.base import BaseTrigger, StartTriggerArgs, TaskFailedEvent, TaskSuccessEvent, TriggerEvent

    class Ends(BaseTrigger):
        def __init__(self, how):
            super().__init__()
            self.how = how

        def serialize(self):
            return "triggers.Ends", {"how": self.how}

        async def run(self):
            self.log.info("watching %s with %s", self.how, os.environ["AIRFLOW_VAR_TOKEN"])
            if self.how == "fails":
                yield TaskFailedEvent()
            if self.how == "raises":
                raise ValueError("the trigger broke")
            yield TaskSuccessEvent(xcoms={"by": "trigger"}) if self.how == "task" else TriggerEvent((1, os.getpid()))

    class Defers(BaseOperator):
        def execute(self, context):
            context["ti"].xcom_push("before", os.getpid())
            self.defer(trigger=Ends(self.task_id.rstrip("2")), method_name="resume", kwargs={"kept": {2}})

        def resume(self, context, event, kept):
            return [repr(kept), *event]

    class Twice(Defers):
        def resume(self, context, event, kept):
            if kept:
                self.defer(trigger=Ends("again"), method_name="resume", kwargs={"kept": None})
            return "twice"

    class NeverExecutes(BaseOperator):
        start_from_trigger = True
        start_trigger_args = StartTriggerArgs("triggers.Ends", "resume", {"how": "first"}, {"kept": 3})

        def resume(self, context, event, kept):
            return kept
"""


def file_system(root):
    return {"AIRFLOW_CONN_FS_DEFAULT": f"fs://?path={root}"}


def test_events_timeouts_and_failures(project, leoflow, run):
    source = """
from triggers import Defers, NeverExecutes, Twice

def noting(word):
    return lambda context: print(f"callback: {word}, {context['exception']}")

with DAG("ends", default_args={f"on_{word}_callback": noting(word) for word in ("success", "retry", "failure")}):
    for how in ("event", "event2", "task", "raises"):
        Defers(task_id=how)
    Defers(task_id="fails", retries=1, retry_delay=0)
    Twice(task_id="twice")
    NeverExecutes(task_id="starts")
    BashOperator(task_id="killed", bash_command="kill -9 $PPID")
    wait("late", "never", timeout=1, retries=1)
    wait("soft", "never", timeout=1, soft_fail=True)
"""
    root = project({**SETTINGS, "dag.py": HEAD + source, "triggers.py": TRIGGERS})
    environment = {**file_system(root), "AIRFLOW_VAR_TOKEN": "t0ps3cret"}
    tasks = run("dag.py", "--lineage", "events.jsonl", env=environment).json["tasks"]
    assert {name: (task["state"], task["tries"]) for name, task in tasks.items()} == {
        **dict.fromkeys(["event", "event2", "task", "twice", "starts"], ("success", 1)),
        **dict.fromkeys(["raises", "late", "killed"], ("failed", 1)),
        "fails": ("failed", 2),
        "soft": ("skipped", 1),
    }
    first, second = (tasks[name]["xcom"] for name in ("event", "event2"))
    assert first["return_value"][:2] == ["{2}", 1]
    assert first["return_value"][2] == second["return_value"][2] != first["before"]
    assert tasks["task"]["xcom"]["by"] == "trigger"
    assert "the trigger broke" in tasks["raises"]["error"]
    assert tasks["late"]["error"].startswith("AirflowSensorTimeout")
    assert [tasks[name]["xcom"]["return_value"] for name in ("twice", "starts")] == ["twice", 3]

    logs = {name: leoflow("logs", "--task", name).stdout for name in ("task", "fails", "killed")}
    assert "watching task with ***" in logs["task"]
    assert {name: re.findall("^callback: (.*)", log, re.MULTILINE) for name, log in logs.items()} == {
        "task": ["success, None"],
        "fails": ["retry, its trigger ended it", "failure, its trigger ended it"],
        "killed": [f"failure, {tasks['killed']['error']}"],
    }
    events = [json.loads(line) for line in (root / "events.jsonl").read_text().splitlines()]
    for name, expected in {
        "task": ["COMPLETE", "START"],
        "fails": ["FAIL", "FAIL", "START", "START"],
    }.items():
        assert sorted(one["eventType"] for one in events if one["job"]["name"] == f"ends.{name}") == expected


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
    assert len(psutil.Process(process.pid).children(recursive=True)) < 12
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
