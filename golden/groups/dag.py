"""Nested groups, labels, setup and teardown."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Label, TaskGroup

with DAG("groups"):
    create = EmptyOperator(task_id="create")
    drop = EmptyOperator(task_id="drop").as_teardown(setups=create, on_failure_fail_dagrun=True)
    with TaskGroup("load", tooltip="Fill the tables", default_args={"retries": 3}) as load:
        fetch = EmptyOperator(task_id="fetch")
        store = EmptyOperator(task_id="store")
        with TaskGroup("checks", prefix_group_id=False) as checks:
            EmptyOperator(task_id="count")
        fetch >> Label("fetched") >> store >> checks
    create >> Label("ready") >> load >> drop
