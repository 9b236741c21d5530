import pandas as pd
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

df = pd.DataFrame({"t": ["apply_dags_a", "apply_dags_b"]})


def make(t):
    with DAG(t) as d:
        EmptyOperator(task_id="x")
    globals()[t] = d


df["t"].apply(make)
with DAG("callback_builds_dags"):
    EmptyOperator(task_id="start")
