"""Wait for a supplier's price list to land in S3, then archive it."""

import pendulum
from airflow.providers.amazon.aws.operators.s3 import S3CopyObjectOperator, S3CreateBucketOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.sdk import DAG

BUCKET = "prices"
INCOMING = "incoming/{{ ds }}.csv"

with DAG("s3_arrival", schedule="@daily", start_date=pendulum.datetime(2025, 1, 1, tz="UTC")):
    create_bucket = S3CreateBucketOperator(task_id="create_bucket", bucket_name=BUCKET)
    wait = S3KeySensor(
        task_id="wait",
        bucket_name=BUCKET,
        bucket_key=INCOMING,
        mode="reschedule",
        poke_interval=3,
        timeout=300,
    )
    archive = S3CopyObjectOperator(
        task_id="archive",
        source_bucket_name=BUCKET,
        source_bucket_key=INCOMING,
        dest_bucket_name=BUCKET,
        dest_bucket_key="archive/{{ ds }}.csv",
    )
    create_bucket >> wait >> archive
