"""A factory over a config file, with an operator of the project's own."""

from pathlib import Path

import yaml
from airflow.sdk import DAG, chain
from shop.operators import CountOperator

for shop, tables in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text()).items():
    with DAG(f"shop_{shop}", tags=["shop", shop]):
        chain(*[CountOperator(task_id=f"count_{table}", table=table) for table in tables])
