"""Wait for the day's orders, total them by region, and check the result."""

from datetime import timedelta

import pendulum
from airflow.providers.common.sql.operators.sql import SQLCheckOperator, SQLExecuteQueryOperator
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.sdk import DAG

with DAG(
    "daily_orders",
    schedule="30 22 * * *",
    start_date=pendulum.datetime(2025, 1, 1, tz="Europe/Lisbon"),
    default_args={"conn_id": "warehouse", "retries": 2, "retry_delay": timedelta(minutes=10)},
):
    arrived = SqlSensor(
        task_id="arrived",
        sql="SELECT count(*) FROM orders WHERE day = '{{ ds }}'",
        mode="reschedule",
        poke_interval=300,
        timeout=3600,
    )
    total = SQLExecuteQueryOperator(task_id="total", sql="sql/totals.sql")
    check = SQLCheckOperator(task_id="check", sql="SELECT count(*) FROM daily_totals WHERE day = '{{ ds }}'")
    arrived >> total >> check
