from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("jinja_option", jinja_environment_kwargs={"trim_block": True}):
    BashOperator(task_id="a", bash_command="load.sh")
