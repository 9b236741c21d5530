from airflow.providers.standard.operators.bash import BachOperator
from airflow.sdk import DAG, TaskGroups

with DAG("unknown_names"):
    BachOperator(task_id="load", bash_command="true")
