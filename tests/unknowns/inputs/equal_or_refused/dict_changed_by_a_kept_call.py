from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from botocore.utils import merge_dicts

cfg = {"retries": 1}
_ = merge_dicts(cfg, {"retries": 5})
with DAG("dict_changed_by_a_kept_call"):
    EmptyOperator(task_id="t", retries=cfg["retries"])
