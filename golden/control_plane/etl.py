from datetime import datetime, timedelta

from airflow.providers.amazon.aws.operators.s3 import S3CreateObjectOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.http.operators.http import HttpOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, Param, task


def page(context):
    print("failed")


@task
def pull(n):
    return list(range(n))


@task(on_failure_callback=page, retries=1, retry_delay=timedelta(minutes=1), retry_exponential_backoff=True)
def load(batches, table):
    return f"{table}: {len(batches)}"


with DAG(
    "orders",
    schedule="0 6 * * MON-FRI",
    start_date=datetime(2025, 1, 1),
    description="Loads the day's orders.",
    max_active_runs=1,
    params={"n": 5, "region": Param("eu", enum=["eu", "us"])},
):
    poking = FileSensor(task_id="poking", filepath="orders.csv", poke_interval=10, timeout=120, retries=0)
    rescheduling = S3KeySensor(
        task_id="rescheduling",
        bucket_key="s3://lake/{{ ds }}/_DONE",
        mode="reschedule",
        poke_interval=timedelta(minutes=5),
        timeout=timedelta(hours=6),
    )
    small, large = pull(3), pull.override(task_id="pull_large")(n=300)
    poking >> rescheduling >> [small, large]
    report = S3CreateObjectOperator(
        task_id="report", s3_key="s3://lake/report.txt", data=load([large, small], "orders"), pool="lake"
    )
    totals = SQLExecuteQueryOperator(task_id="totals", conn_id="warehouse", sql="totals.sql")
    notify = HttpOperator(task_id="notify", endpoint="done", on_failure_callback=page)
    clean = BashOperator(task_id="clean", bash_command="rm -f /staging/{{ ds }}", trigger_rule="all_done")
    report >> totals >> notify >> clean >> EmptyOperator(task_id="done")
