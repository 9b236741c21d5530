"""Settings of Airflow that the project pins, and that change what a DAG file builds."""

import json

import pytest

from leoflow_compiler.pipeline.run import compile_paths

CONFIG = """
    features: [deferrable, dynamic-mapping]
    compile:
      env: {AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY: 7}
      config:
        core.default_task_retries: 3
        core.default_task_execution_timeout: 90
        core.default_task_weight_rule: upstream
        core.default_timezone: Europe/Paris
        core.max_active_runs_per_dag: 2
        core.max_active_tasks_per_dag: 4
        core.max_consecutive_failed_dag_runs_per_dag: 5
        email.default_email_on_retry: false
        operators.default_deferrable: true
        operators.default_owner: data
        operators.default_queue: slow
        scheduler.catchup_by_default: true
        scheduler.create_cron_data_intervals: true
        sensors.default_timeout: 600
"""
SOURCE = """
    from datetime import datetime

    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG, task

    @task
    def work(x=None): ...

    with DAG("pinned", schedule="0 6 * * *", start_date=datetime(2025, 1, 1)):
        BashOperator(task_id="plain", bash_command="true")
        BashOperator(task_id="own", bash_command="true", retries=0, owner="me", execution_timeout=None)
        BashOperator.partial(task_id="mapped").expand(bash_command=["true"])
        FileSensor(task_id="wait", filepath="f")
        FileSensor(task_id="poke", filepath="f", deferrable=False, timeout=5)
        FileSensor.partial(task_id="waits").expand(filepath=["f"])
        work()
        work.expand(x=[1])
"""


@pytest.fixture
def root(project):
    return project({"leoflow.yaml": CONFIG, "dag.py": SOURCE})


def compiled(root):
    (artifact,) = compile_paths([root / "dag.py"]).artifacts
    return json.loads(artifact.text)


def test_airflow_agrees(root, leoflow, airflow_python, airflow_env):
    (file,) = leoflow("verify", "--format", "json", "--python", airflow_python, env=airflow_env).json["files"]
    assert (file["outcome"], file["differences"]) == ("equal", [])


def test_a_pin_gives_the_default_and_is_recorded(root):
    dag = compiled(root)
    tasks = {task["task_id"]: task for task in dag["tasks"]}
    assert (dag["catchup"], dag["max_active_runs"], dag["timezone"]) == (True, 2, "Europe/Paris")
    assert dag["start_date"] == "2024-12-31T23:00:00+00:00"
    assert (tasks["plain"]["retries"], tasks["plain"]["retry_delay_seconds"]) == (3, 7)
    assert (tasks["plain"]["args"]["owner"], tasks["own"]["args"]["owner"]) == ("data", "me")
    assert "retries" not in tasks["own"]
    assert [name for name, task in tasks.items() if task.get("defers")] == ["wait", "waits"]
    assert (tasks["wait"]["args"]["timeout"], tasks["poke"]["args"]["timeout"]) == (600, 5)
    assert dag["assumes"]["config"]["core.default_task_retries"] == "3"


def test_a_run_gives_airflow_the_pins(project, leoflow, airflow_python, airflow_env):
    source = """
        from airflow.sdk import DAG, task

        @task
        def show(task=None): return task.retries

        with DAG("d"): show()
    """
    project({"leoflow.yaml": "compile: {config: {core.default_task_retries: 2}}", "dag.py": source})
    finished = leoflow("run", "dag.py", "--format", "json", "--python", airflow_python, env=airflow_env)
    assert finished.json["tasks"]["show"]["xcom"] == {"return_value": 2}


def test_a_pin_from_a_file_stays_out_of_the_arguments(project):
    files = {"leoflow.yaml": "compile: {env_file: pins}", "pins": "AIRFLOW__OPERATORS__DEFAULT_QUEUE=hidden"}
    source = """
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG
        with DAG("d"): EmptyOperator(task_id="t")
    """
    dag = compiled(project({**files, "dag.py": source}))
    assert "$runtime" in dag["tasks"][0]["args"]["queue"]
    assert "hidden" not in json.dumps(dag)


def test_a_pin_that_airflow_cannot_read_is_an_error(project, leoflow):
    project({"leoflow.yaml": "compile: {config: {core.default_task_retries: many}}", "dag.py": SOURCE})
    assert leoflow("check", "--format", "json").rules == ["runtime-shape"]
