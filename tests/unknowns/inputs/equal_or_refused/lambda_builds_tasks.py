import pandas as pd
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

df = pd.DataFrame({"t": ["a", "b"]})
with DAG("lambda_builds_tasks"):
    EmptyOperator(task_id="start")
    tasks = df["t"].apply(lambda t: BashOperator(task_id=t, bash_command="x"))
