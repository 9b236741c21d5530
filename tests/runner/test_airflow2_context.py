"""Airflow 2's context is given only to Airflow 2's code. Other tasks fail as they would on a worker."""

from pathlib import Path

import pytest

OLD_PROJECT = Path(__file__).parent / "samples/airflow2-semantics"
DATE = "2024-03-10 06:00:00+00:00"
# From `dag.test()` on Airflow 2.11.
ATTRIBUTES = {
    "c['ti'].execution_date": DATE,
    "c['dag_run'].execution_date": DATE,
    "c['dag_run'].external_trigger": "False",
    "c['dag'].schedule_interval": "0 6 * * *",
    "c['dag'].following_schedule(c['logical_date'])": "2024-03-11 06:00:00+00:00",
    "c['ti'].log_url[:4]": "http",
    "c['dag_run'].get_task_instances()[0].dag_id": "old",
    "c['execution_date']": DATE,
    "c['next_ds']": "2024-03-10",
    "c['prev_ds']": "2024-03-09",
    "c['next_execution_date']": DATE,
    "c['yesterday_ds']": "2024-03-09",
    "c['data_interval_start']": "2024-03-09 06:00:00+00:00",
    "c['data_interval_end']": DATE,
    "c['ds']": "2024-03-10",
    "c['conf'].get('core','default_timezone')": "utc",
    "c['macros'].ds_add(c['ds'],1)": "2024-03-11",
}

FOR_AIRFLOW_3 = """
    from airflow.models import DagRun
    from airflow.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset, BaseOperator, task

    class OldKey(BaseOperator):
        def execute(self, context):
            return context["triggering_dataset_events"]

    class OldPush(BaseOperator):
        def execute(self, context):
            self.xcom_push(context, key="kilos", value=40)

    with DAG("new", schedule=[Asset("counts")]):
        OldKey(task_id="old_key")
        OldPush(task_id="old_push")
        task(lambda: DagRun.find(dag_id="new"), task_id="orm")()
        BashOperator(task_id="no_date", bash_command="echo {{ ds }}")
        push = task(lambda ti: ti.xcom_push("crates", 12), task_id="push")()
        push >> task(lambda ti: ti.xcom_pull(key="crates") * 5, task_id="pull")()
        BashOperator(task_id="first_name", bash_command="true", outlets=[Asset(name="a", uri="file:///a")])
        BashOperator(task_id="second_name", bash_command="true", outlets=[Asset("file:///a")])
"""


@pytest.mark.parametrize("native", [True, False])
def test_an_airflow_2_project_keeps_its_meaning(run, leoflow, native):
    finished = run(OLD_PROJECT / "dags/old.py", "--date", "2024-03-10T06:00", native=native)
    assert finished.status == 0, finished.stderr
    assert {name: task["xcom"].get("return_value") for name, task in finished.json["tasks"].items()} == {
        "push": None,
        "pull": 7,
        "attrs": ATTRIBUTES,
        "envs": "2024-03-10T06:00:00+00:00",
        "tmpl": DATE,
    }
    assert "Airflow 3 lacks, since leoflow.yaml has `airflow_version: 2`" in leoflow("logs").stdout


def test_a_file_that_airflow_3_loads_gets_no_help(project, run):
    project({"dag.py": FOR_AIRFLOW_3})
    finished = run("dag.py", native=True)
    assert finished.stdout, finished.stderr
    assert finished.json["logical_date"] is None
    tasks = finished.json["tasks"]
    assert {name: task.get("error", "").partition(":")[0] for name, task in tasks.items()} == {
        "old_key": "KeyError",
        "old_push": "AttributeError",
        "orm": "RuntimeError",
        "no_date": "UndefinedError",
        "push": "",
        "pull": "TypeError",
        "first_name": "",
        "second_name": "AirflowInactiveAssetInInletOrOutletException",
    }
    assert tasks["push"]["path"] == "native"


def test_an_artifact_is_helped_if_its_file_has_old_spellings(project, leoflow):
    source = """
        from airflow import DAG
        from airflow.operators.bash import BashOperator

        with DAG("old", schedule_interval=None):
            BashOperator(task_id="date", bash_command="echo $AIRFLOW_CTX_EXECUTION_DATE")
    """
    project({"dag.py": source, "leoflow.yaml": "ignore: [airflow2-removed]"})
    leoflow("compile", "dag.py", "-o", "old.json")
    finished = leoflow("run", "old.json", "--date", "2025-03-01", "--format", "json")
    assert finished.json["tasks"]["date"]["xcom"] == {"return_value": "2025-03-01T00:00:00+00:00"}
    assert "since dag.py has spellings that only Airflow 2 takes" in leoflow("logs").stdout
