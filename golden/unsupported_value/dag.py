from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG

tree = {"name": "root"}
tree["parent"] = tree

with DAG("unsupported_value"):
    PythonOperator(task_id="walk", python_callable=print, op_kwargs=tree)
