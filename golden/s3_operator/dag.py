from airflow.providers.amazon.aws.operators.s3 import S3CreateObjectOperator
from airflow.sdk import DAG

with DAG("s3_operator"):
    S3CreateObjectOperator(
        task_id="mark", s3_bucket="lake", s3_key="{{ ds }}/_DONE", data="ok", replace=True, aws_conn_id="lake"
    )
