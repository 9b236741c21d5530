"""Total a day's orders by region in PostgreSQL, and hand the rows to a Python task."""

import pendulum
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, task


@task
def best_region(rows):
    region, _ = max(rows, key=lambda row: row[1])
    return region


with DAG(
    "postgres_revenue",
    schedule="@daily",
    start_date=pendulum.datetime(2025, 1, 1, tz="UTC"),
    default_args={"conn_id": "warehouse"},
):
    seed = SQLExecuteQueryOperator(task_id="seed", sql="sql/seed.sql")
    total = SQLExecuteQueryOperator(task_id="total", sql="sql/total.sql")
    seed >> total
    best_region(total.output)
