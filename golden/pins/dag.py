"""A pin decides the shape, while an argument that reads the same variable stays symbolic."""

import os

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Variable

STAGE = os.environ["SHOP_STAGE"]

with DAG("pins", schedule="@daily" if STAGE == "prod" else None):
    for region in Variable.get("regions", deserialize_json=True):
        BashOperator(task_id=f"load_{region}", bash_command=f"load --stage {STAGE}")
