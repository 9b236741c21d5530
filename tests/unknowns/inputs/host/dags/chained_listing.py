import os

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, chain

D = os.path.join(os.path.dirname(__file__), "sql")
with DAG("chained_listing"):
    chain(*[EmptyOperator(task_id=s[:-4]) for s in os.listdir(D)])
