from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("wrong"):
    BashOperator(task_id="typo", bash_command="true", retrys=2)
    BashOperator(task_id="template", bash_command="echo {{ ds", env={"HOOK": PostgresHook.conn_type})
