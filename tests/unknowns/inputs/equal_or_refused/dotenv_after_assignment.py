import os

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from dotenv import load_dotenv

os.environ["STAGE"] = "dev"
load_dotenv(os.path.join(os.path.dirname(__file__), "stage.env"), override=True)
with DAG("dotenv_after_assignment"):
    EmptyOperator(task_id="t" + os.environ["STAGE"])
