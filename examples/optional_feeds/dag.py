"""Report on whichever feeds are ready. Written for Airflow 2, and left that way."""

from datetime import datetime

from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.sensors.python import PythonSensor

FEEDS = {"weather": True, "traffic": False}


def is_ready(feed):
    return FEEDS[feed]


def page_on_call(context):
    print(f"Paging on-call about {context['task'].task_id}: {context['exception']!r}")


def report(ds):
    return f"report for {ds}"


with DAG(
    "optional_feeds",
    schedule_interval="@daily",
    start_date=datetime(2025, 1, 1),
    catchup=False,
    default_args={"on_failure_callback": page_on_call},
):
    sensors = [
        PythonSensor(
            task_id=feed,
            python_callable=is_ready,
            op_args=[feed],
            soft_fail=True,
            poke_interval=1,
            timeout=2,
        )
        for feed in FEEDS
    ]
    sensors >> PythonOperator(task_id="join", python_callable=report, trigger_rule="none_failed_or_skipped")
