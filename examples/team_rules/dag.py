"""A DAG that meets the rules in policy/."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG("team_rules", tags=["finance"], default_args={"owner": "payments", "retries": 2}):
    EmptyOperator(task_id="extract") >> EmptyOperator(task_id="load", pool="warehouse")
