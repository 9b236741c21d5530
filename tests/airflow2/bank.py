"""DAG files for Airflow 2, each made from one line of a file in cases/.

A line is `name: statements`. They run inside a plain DAG, `dag`, unless they build a DAG "d" of their own.
"""

from pathlib import Path

CONFIG = """
airflow_version: 2
features: [dynamic-mapping, deferrable]
connectors: [postgres, smtp]
compile: {config: {core.executor: SequentialExecutor}}
"""
_HEAD = """
from datetime import datetime, timedelta
import pendulum
from airflow import DAG, decorators
from airflow.datasets import Dataset
from airflow.operators.bash import BashOperator as Bash
from airflow.operators.empty import EmptyOperator as Empty
from airflow.operators.python import PythonOperator as Python

S = datetime(2024, 1, 1)
def f(): pass
def takes_x(x): pass
def takes_conf(conf={}): pass
def takes_partition_date(partition_date="x"): pass
"""


def cases(kind):
    """Each case's source, by its name."""
    found = {}
    for line in (Path(__file__).parent / "cases" / f"{kind}.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            name, _, statements = line.partition(": ")
            found[name] = _HEAD + _in_dag(statements) + "\n"
    return found


def _in_dag(statements):
    if "dag = " in statements:
        return statements
    if 'DAG("d",' in statements:
        return statements.replace('DAG("d",', 'dag = DAG("d",')
    return f'with DAG("d", schedule=None, start_date=S) as dag:\n    {statements}'
