from airflow.providers.standard.operators.hitl import HITLEntryOperator
from airflow.sdk import DAG

with DAG("hitl_entry_defaults"):
    HITLEntryOperator(task_id="a", subject="Go on?", defaults=["Yes"])
