from datetime import timedelta

from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG

with DAG("sensors"):
    poking = FileSensor(task_id="poking", filepath="orders.csv", poke_interval=10, timeout=120)
    rescheduling = S3KeySensor(
        task_id="rescheduling",
        bucket_key="s3://lake/{{ ds }}/_DONE",
        mode="reschedule",
        poke_interval=300,
        timeout=timedelta(hours=6),
        soft_fail=True,
    )
    poking >> rescheduling
