import boto3
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

try:
    boto3.client("sts", region_name="not a region")
    ENV = "aws"
except Exception:
    ENV = "local"
with DAG("invalid_region"):
    EmptyOperator(task_id=f"load_{ENV}")
