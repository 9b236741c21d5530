"""Each provider is reported once, also when only a task's body uses it."""

from airflow.providers.amazon.aws.operators.s3 import S3CreateBucketOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.sdk import DAG, task

with DAG("undeclared_provider"):

    @task
    def count():
        from airflow.providers.postgres.hooks.postgres import PostgresHook

        return PostgresHook().get_first("SELECT count(*) FROM orders")

    S3CreateBucketOperator(task_id="create", bucket_name="lake") >> count()
