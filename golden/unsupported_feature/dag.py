from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG

with DAG("unsupported_feature"):
    FileSensor(task_id="wait", filepath="orders.csv", timeout=3600, deferrable=True)
    BashOperator.partial(task_id="load").expand(bash_command=["echo eu", "echo us"])
