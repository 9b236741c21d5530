from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task

with DAG("greeting", schedule="0 6 * * *", start_date=datetime(2025, 1, 1), tags=["demo"]):

    @task
    def name():
        return "world"

    name() >> BashOperator(task_id="greet", bash_command="echo hello", retries=2)
