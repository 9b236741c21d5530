from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

try:
    with open("/opt/airflow/config/overrides.json") as f:
        extra = f.read()
    tier = "prod"
except FileNotFoundError:
    tier = "dev"
with DAG("file_outside_the_project"):
    EmptyOperator(task_id=f"load_{tier}")
