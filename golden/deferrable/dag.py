from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG

with DAG("deferrable"):
    FileSensor(task_id="wait", filepath="orders.csv", deferrable=True, timeout=3600)
