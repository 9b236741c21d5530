import pandas as pd
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

df = pd.DataFrame({"t": ["a", "b"]})


def make(row):
    return BashOperator(task_id=row["t"], bash_command="x")


with DAG("callback_builds_tasks"):
    EmptyOperator(task_id="start")
    df["task"] = df.apply(make, axis=1)
