from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG

with DAG("ext_poll_interval"):
    ExternalTaskSensor(task_id="a", external_dag_id="x", poll_interval="60", timeout=5)
