from datetime import date

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG("clock_in_shape"):
    EmptyOperator(task_id=f"load_{date.today().year}")
