from datetime import datetime

from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash_operator import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor

region = Variable.get("region")

with DAG("old", schedule_interval="@daily", start_date=datetime.now()):
    BashOperator(task_id="dated", bash_command="echo {{ execution_date }}", env={"REGION": region})
    BashOperator(task_id="pull", bash_command="echo {{ ti.xcom_pull(task_ids='dated') }}")
    FileSensor(task_id="wait", filepath="/data/ready")
