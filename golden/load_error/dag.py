from airflow.sdk import DAG
from settings import OWNER

dag = DAG("load_error", default_args={"owner": OWNER})
