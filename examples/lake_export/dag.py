"""Export the day's orders to S3. The bucket differs by deployment, so it stays a run-time value."""

import os

import pendulum
from airflow.providers.amazon.aws.operators.s3 import S3CreateObjectOperator
from airflow.providers.amazon.aws.transfers.sql_to_s3 import SqlToS3Operator
from airflow.sdk import DAG, Asset

BUCKET = os.getenv("LAKE_BUCKET", "lake-dev")

with DAG("lake_export", schedule="0 23 * * *", start_date=pendulum.datetime(2025, 1, 1, tz="UTC")):
    export = SqlToS3Operator(
        task_id="export",
        sql_conn_id="warehouse",
        query="SELECT * FROM orders WHERE day = '{{ ds }}'",
        s3_bucket=BUCKET,
        s3_key="orders/{{ ds }}/orders.csv",
        replace=True,
        retries=2,
    )
    export >> S3CreateObjectOperator(
        task_id="mark_done",
        s3_bucket=BUCKET,
        s3_key="orders/{{ ds }}/_DONE",
        data="ok",
        replace=True,
        outlets=[Asset("lake_orders")],
    )
