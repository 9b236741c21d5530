import numpy as np
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG("constant_as_a_condition"):
    EmptyOperator(task_id="t", retries=1 if np.True_ else 0)
    EmptyOperator(task_id="u", retries=1 if np.False_ else 0)
