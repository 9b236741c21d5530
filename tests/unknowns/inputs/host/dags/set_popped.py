from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

S = {"orders", "users", "items", "x", "y"}
with DAG("set_popped"):
    EmptyOperator(task_id=S.pop())
