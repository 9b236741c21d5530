from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG("cycle"):
    fetch, load, check = (EmptyOperator(task_id=name) for name in ["fetch", "load", "check"])
    fetch >> load >> check
    check >> fetch
