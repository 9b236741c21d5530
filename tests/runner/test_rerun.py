"""Running again: what failed, or the tasks that are named."""

import pytest

HEAD = """
from datetime import timedelta
from pathlib import Path
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, TaskGroup, task, task_group

def step(name, command="true", **more):
    return BashOperator(task_id=name, bash_command=f"echo {name} >> ran; {command}", cwd=".", **more)
"""
BROKEN = """
with DAG("loop", default_args={"retries": 1, "retry_delay": timedelta(0)}):
    create, delete = step("create"), step("delete")
    first = step("first", "echo 5")
    load = step("load", "exit 1")
    first >> create >> load >> step("report", "echo {{ ti.xcom_pull('first') }}")
    load >> delete.as_teardown(setups=create)
    step("apart")
"""
GROUPED = """
with DAG("chosen"):
    with TaskGroup("steps") as steps:
        step("b", "sleep 0.3") >> step("c")
    step("a") >> steps >> step("d") >> step("e")
"""
MAPPED = """
with DAG("mapped"):
    @task
    def work(number):
        if number == 1 and not Path("fixed").exists():
            raise ValueError("broken")
        return number

    @task_group
    def each(number):
        return task(lambda value: value * 10, task_id="scale")(work(number))

    task(lambda values: sum(values), task_id="total")(each.expand(number=[0, 1, 2]))
"""


@pytest.fixture
def ran(tmp_path):
    """The steps that have run since it was last called."""

    def read():
        names = (tmp_path / "ran").read_text().split()
        (tmp_path / "ran").unlink()
        return names

    return read


def test_a_failed_run_goes_on_with_the_edited_code(project, leoflow, ran):
    project({"dag.py": HEAD + BROKEN})
    failed = leoflow("run", "dag.py", "--format", "json")
    run_id = failed.json["run_id"]
    assert f"leoflow run --resume {run_id}" in failed.stderr
    ran()

    again = leoflow("run", "--resume", run_id[-12:], "--format", "json")
    assert (again.status, again.json["tasks"]["load"]["tries"]) == (1, 4)
    assert ran() == ["create", "load", "load", "delete"]
    assert leoflow("run", "--resume", run_id, "--no-retries").status == 1
    assert ran() == ["create", "load", "delete"]

    project({"dag.py": HEAD + BROKEN.replace("exit 1", "true").replace('"apart"', '"added"')})
    fixed = leoflow("run", "--resume", run_id, "--format", "json")
    assert (fixed.status, fixed.json["run_id"]) == (0, run_id)
    assert sorted(ran()) == ["added", "create", "delete", "load", "report"]
    assert fixed.json["tasks"]["report"]["xcom"] == {"return_value": "5"}
    assert "apart" not in fixed.json["tasks"]


def test_what_fail_fast_stopped_runs_again(project, leoflow, ran):
    source = """
with DAG("fast", fail_fast=True):
    step("bad", "test -e fixed", priority_weight=9)
    step("waiting") >> step("last")
"""
    root = project({"dag.py": HEAD + source})
    leoflow("run", "dag.py", "--slots", "1")
    assert ran() == ["bad"]
    (root / "fixed").touch()
    assert leoflow("run", "--resume", "manual").status == 0
    assert ran() == ["bad", "waiting", "last"]


def test_tasks_groups_and_what_follows_can_be_chosen(project, leoflow, ran):
    project({"dag.py": HEAD + GROUPED})
    assert leoflow("run", "dag.py", "--task", "e", "--task", "steps").status == 0
    assert ran() == ["b", "c", "e"]
    assert leoflow("run", "dag.py", "--task", "steps.c", "--downstream").status == 0
    assert ran() == ["c", "d", "e"]
    assert "2 runs have `manual` in their id" in leoflow("logs", "manual").stderr
    assert "`a` isn't mapped" in leoflow("run", "dag.py", "--task", "a[0]").stderr


def test_one_mapped_instance_runs_again(project, run):
    def tries(finished, task_id):
        assert finished.stdout, finished.stderr
        return {one["map_index"]: one["tries"] for one in finished.json["tasks"][task_id]["instances"]}

    root = project({"dag.py": HEAD + MAPPED})
    failed = run("dag.py", "--feature", "dynamic-mapping")
    run_id = failed.json["run_id"]
    assert f"leoflow logs {run_id} 'each.work[1]'" in failed.stderr
    (root / "fixed").touch()
    chosen = run("dag.py", "--feature", "dynamic-mapping", "--task", "each.work[1]", "--downstream")
    assert tries(chosen, "each.work") == tries(chosen, "each.scale") == {1: 1}
    assert chosen.json["tasks"]["total"]["xcom"] == {"return_value": 30}

    resumed = run("--resume", run_id)
    assert (tries(resumed, "each.work"), tries(resumed, "each.scale")) == (
        {0: 1, 1: 2, 2: 1},
        {0: 1, 1: 1, 2: 1},
    )
    assert resumed.json["tasks"]["total"]["xcom"] == {"return_value": 30}


def test_secrets_in_the_conf_and_in_env_files_are_masked(project, leoflow):
    source = 'with DAG("d"):\n    step("a", "echo {{ params.api_key }} $DB_PASSWORD $DB_HOST")\n'
    project({"dag.py": HEAD + source, "local.env": "DB_PASSWORD=fake-one\nDB_HOST=db.test\n"})
    given = ["--conf", '{"api_key": "fake-two"}', "--env-file", "local.env"]
    finished = leoflow("run", "dag.py", *given, "--stream", "--format", "json")
    assert finished.json["tasks"]["a"]["xcom"]["return_value"] == "*** *** db.test"
    assert "a | *** *** db.test" in finished.stderr and "fake-" not in finished.stderr
