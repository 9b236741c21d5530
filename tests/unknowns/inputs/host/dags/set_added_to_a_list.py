from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, chain

S = {"aa", "bb", "cc", "dd", "ee", "ff"}
L = ["start"]
L += S
with DAG("set_added_to_a_list"):
    chain(*[EmptyOperator(task_id=s) for s in L])
