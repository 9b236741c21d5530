import os
from datetime import datetime, timedelta

import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.latest_only import LatestOnlyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, BaseOperator, TaskGroup, task


class Custom(BaseOperator):
    def execute(self, context):
        pass


def page(context):
    pass


@task
def pull() -> dict:
    return {"rows": 1}


@task
def load(rows):
    pass


@task.branch
def choose():
    return "clean"


with DAG("graph.shape", schedule=timedelta(hours=1), dagrun_timeout=timedelta(hours=1)):
    with TaskGroup("group"):
        EmptyOperator(task_id="inner")
    choose() >> EmptyOperator(task_id="clean").as_teardown(setups=EmptyOperator(task_id="prepare"))
    EmptyOperator(task_id="rule", trigger_rule="one_done")
    load.expand(rows=[1, 2])
    if os.environ.get("NIGHTLY"):
        EmptyOperator(task_id="nightly")

with DAG("values", schedule="0 0 L * *", end_date=datetime(2030, 1, 1)):
    rows = pull()
    load.override(task_id="key")(rows["rows"])
    load.override(task_id="one_item")([rows])
    load.override(task_id="nested")({"rows": rows})
    load.override(task_id="date")(rows=datetime(2025, 1, 1))
    load.override(task_id="secret")(rows=os.environ.get("TOKEN"))
    PythonOperator(task_id="lambda", python_callable=lambda: 1)

with DAG("operators", schedule="@daily", start_date=pendulum.datetime(2025, 1, 1, tz="Europe/Lisbon")):
    Custom(task_id="custom")
    LatestOnlyOperator(task_id="latest")
    TriggerDagRunOperator(task_id="trigger", trigger_dag_id="values")
    FileSensor(task_id="soft", filepath="a", timeout=60, soft_fail=True)
    FileSensor(task_id="deferred", filepath="a", timeout=60, deferrable=True)
    shell = BashOperator(task_id="shell", bash_command="ls", cwd="/tmp", env={"A": "1"})
    load(shell.output)
    BashOperator(task_id="callbacks", bash_command="ls", on_failure_callback=page, on_success_callback=page)
    BashOperator(task_id="past", bash_command="ls", depends_on_past=True, retry_delay=timedelta(seconds=0.5))
