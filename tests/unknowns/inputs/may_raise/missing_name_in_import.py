from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

try:
    from pydantic import BaseSettings

    V = 1
except ImportError:
    V = 2
with DAG("missing_name_in_import"):
    EmptyOperator(task_id=f"v{V}")
