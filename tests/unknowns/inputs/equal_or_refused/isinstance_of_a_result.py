from collections.abc import Mapping

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from requests.structures import CaseInsensitiveDict

cfg = CaseInsensitiveDict({"a": 1})
with DAG("isinstance_of_a_result"):
    EmptyOperator(task_id="map" if isinstance(cfg, Mapping) else "other")
