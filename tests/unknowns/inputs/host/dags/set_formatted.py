from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

S = {"orders", "users", "items", "x", "y"}
with DAG("set_formatted"):
    BashOperator(task_id="t", bash_command=f"load {S}")
