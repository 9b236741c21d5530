import json

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

try:
    cfg = json.load(open("dags/tasks.json"))
except FileNotFoundError:
    cfg = {"t": ["fallback"]}
with DAG("relative_path"):
    for t in cfg["t"]:
        EmptyOperator(task_id=t)
