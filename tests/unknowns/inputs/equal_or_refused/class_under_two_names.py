from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from sqlalchemy import Integer, String, types

COLS = {"a": String, "b": types.Integer}
with DAG("class_under_two_names"):
    for c, t in COLS.items():
        if t == Integer:
            EmptyOperator(task_id="int_" + c)
        if t is Integer:
            EmptyOperator(task_id="is_" + c)
    EmptyOperator(task_id="z")
