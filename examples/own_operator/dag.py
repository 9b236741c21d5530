"""Drop duplicate customers with an operator of the project's own, which reports its lineage."""

import pendulum
from airflow.sdk import DAG
from deduplicate import DeduplicateOperator

with DAG(
    "own_operator",
    schedule="@daily",
    start_date=pendulum.datetime(2025, 1, 1, tz="UTC"),
    params={"key": "email"},
):
    DeduplicateOperator(
        task_id="deduplicate",
        source="data/customers.csv",
        target="out/customers-{{ ds }}.csv",
        key="{{ params.key }}",
    )
