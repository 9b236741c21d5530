from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from requests import codes

with DAG("constant_as_a_key"):
    BashOperator(task_id="t", bash_command={200: "ok"}.get(codes.ok, "fallback"))
