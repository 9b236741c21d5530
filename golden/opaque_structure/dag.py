from airflow.sdk import DAG
from gusty import create_dag

dag = create_dag("jobs")
