"""Adds tax to each region's orders, and publishes the total as an asset."""

import os
from datetime import datetime, timedelta

import gates
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, Asset, task

print("The top level of a DAG file ran.")

REVENUE = Asset("revenue")


@task(retries=1, retry_delay=timedelta(seconds=1))
def add_tax(row):
    gates.hold_until("go_on")
    region, cents = row
    return {"region": region, "cents": cents * 110 // 100, "worker": os.environ["CLUSTER_SERVICE"]}


def announce(context):
    gates.path_of("announced").write_text(context["ti"].task_id)


@task(outlets=[REVENUE], on_success_callback=announce)
def total(regions, outlet_events):
    cents = sum(region["cents"] for region in regions)
    outlet_events[REVENUE].extra = {"cents": cents}
    return cents


with DAG("orders", schedule="@once", start_date=datetime(2025, 1, 1), params={"least": 100}):
    rescheduled = FileSensor(
        task_id="rescheduled", filepath="rates", mode="reschedule", poke_interval=15, timeout=3600
    )
    deferred = FileSensor(
        task_id="deferred", filepath="stock", deferrable=True, poke_interval=1, timeout=3600
    )
    query = SQLExecuteQueryOperator(task_id="query", conn_id="warehouse", sql="sql/orders.sql")
    taxed = add_tax.expand(row=query.output)
    [rescheduled, deferred] >> taxed
    total(taxed)
