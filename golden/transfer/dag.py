from airflow.providers.amazon.aws.transfers.sql_to_s3 import SqlToS3Operator
from airflow.sdk import DAG

with DAG("transfer"):
    SqlToS3Operator(
        task_id="export",
        query="SELECT * FROM orders",
        sql_conn_id="warehouse",
        s3_bucket="lake",
        s3_key="orders/{{ ds }}.csv",
    )
