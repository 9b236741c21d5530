from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("invalid_mapping"):
    BashOperator.partial(task_id="load").expand(bash_command="echo eu")
