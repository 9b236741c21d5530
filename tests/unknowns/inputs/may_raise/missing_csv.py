import os

import pandas as pd
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

try:
    df = pd.read_csv(os.path.join(os.path.dirname(__file__), "nope.csv"))
    have = True
except FileNotFoundError:
    have = False
with DAG("missing_csv"):
    EmptyOperator(task_id="load" if have else "bootstrap")
