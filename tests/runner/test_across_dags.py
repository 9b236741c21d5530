import pytest

FILES = {
    "leoflow.yaml": "features: [deferrable]",
    "orders.py": """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG, TaskGroup

        with DAG("orders"), TaskGroup("steps"):
            BashOperator(task_id="load", bash_command="exit {{ dag_run.conf.get('status', 0) }}")
    """,
    "waits.py": """
        from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
        from airflow.sdk import DAG

        with DAG("waits", default_args={"external_dag_id": "orders", "poke_interval": 0.2, "timeout": 2}):
            ExternalTaskSensor(task_id="dag")
            ExternalTaskSensor(task_id="task", external_task_id="steps.load", mode="reschedule")
            ExternalTaskSensor(task_id="group", external_task_group_id="steps")
            ExternalTaskSensor(task_id="deferred", external_task_id="steps.load", deferrable=True, timeout=5)
    """,
    "starts.py": """
        from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
        from airflow.sdk import DAG

        with DAG("starts", default_args={"trigger_dag_id": "orders", "wait_for_completion": True, "poke_interval": 1}):
            TriggerDagRunOperator(task_id="waits")
            TriggerDagRunOperator(task_id="deferred", deferrable=True)
            TriggerDagRunOperator(task_id="fails_with_it", conf={"status": 1})
            TriggerDagRunOperator(task_id="lets_go", conf={"status": 1}, wait_for_completion=False)
            TriggerDagRunOperator(task_id="unknown", trigger_dag_id="absent")
    """,
    "again.py": """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
        from airflow.sdk import DAG

        with DAG("slow"):
            BashOperator(task_id="work", bash_command="touch began; until test -e go; do sleep 0.1; done", cwd=".")

        with DAG("patient"):
            TriggerDagRunOperator(task_id="waits", trigger_dag_id="slow", wait_for_completion=True, poke_interval=1)

        with DAG("twins", default_args={"trigger_dag_id": "slow", "trigger_run_id": "same"}):
            both = [TriggerDagRunOperator(task_id=name) for name in ("one", "other")]
            reset = TriggerDagRunOperator(task_id="reset", reset_dag_run=True, trigger_rule="all_done")
            both >> reset >> BashOperator(task_id="release", bash_command="touch go", cwd=".")
    """,
}


def states(finished):
    assert finished.stdout, finished.stderr
    return {task_id: task["state"] for task_id, task in finished.json["tasks"].items()}


@pytest.mark.parametrize(("date", "state"), [("2025-03-01T01:00+01:00", "success"), ("2025-03-02", "failed")])
@pytest.mark.long
def test_a_sensor_sees_the_run_of_its_logical_date(project, run, date, state):
    project(FILES)
    assert run("orders.py", "--date", "2025-03-01", native=True).status == 0
    assert set(states(run("waits.py", "--date", date)).values()) == {state}


def test_a_dag_starts_another_and_can_wait_for_it(project, leoflow, run):
    project(FILES)
    finished = run("starts.py", "--slots", "1", native=True)
    assert states(finished) == {
        **dict.fromkeys(["waits", "deferred", "lets_go"], "success"),
        **dict.fromkeys(["fails_with_it", "unknown"], "failed"),
    }
    assert "`absent` can't be started" in finished.json["tasks"]["unknown"]["error"]
    assert "of `orders` ended in one of" in finished.json["tasks"]["fails_with_it"]["error"]
    assert finished.stderr.count("steps.load failed on try 1: AirflowException") == 2
    assert sorted(len(one["errors"]) for one in finished.json["triggered"]) == [0, 0, 1, 1]
    runs = leoflow("runs", "--dag", "orders", "--format", "json").json["runs"]
    assert sorted(one["state"] for one in runs) == ["failed", "failed", "success", "success"]


def test_a_run_is_started_once_and_can_be_reset_while_it_goes(project, leoflow, run):
    project(FILES)
    tasks = run("again.py", "--dag", "twins", native=True).json["tasks"]
    (error,) = (task["error"] for task in tasks.values() if task["state"] != "success")
    assert error.startswith("the run same of `slow` exists already")
    runs = leoflow("runs", "--dag", "slow", "--format", "json").json["runs"]
    assert [(one["run_id"], one["state"]) for one in runs] == [("same", "success")]


def test_a_resumed_task_waits_for_the_run_that_it_had_started(project, leoflow, run, start_run, until):
    root = project(FILES)
    process = start_run("again.py", "--dag", "patient", native=True)
    until((root / "began").exists)
    process.kill()
    process.wait()
    (root / "go").touch()
    run_id = leoflow("runs", "--dag", "patient", "--format", "json").json["runs"][0]["run_id"]
    assert run("--resume", run_id, native=True).status == 0
    assert [one["state"] for one in leoflow("runs", "--format", "json").json["runs"]] == ["success"] * 2
    assert "nothing to resume" in run("--resume", run_id, native=True).stderr
