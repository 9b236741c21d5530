"""A SQL file is inlined unrendered, and `default_args` reach only the operators that take them."""

from datetime import datetime, timedelta

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG(
    "sql_file",
    schedule="@daily",
    start_date=datetime(2025, 1, 1),
    default_args={"conn_id": "warehouse", "retries": 2, "retry_delay": timedelta(minutes=1)},
):
    totals = SQLExecuteQueryOperator(task_id="totals", sql=["sql/totals.sql", "ANALYZE orders"], pool="db")
    totals >> EmptyOperator(task_id="done", retries=0)
