from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

HERE = Path(__file__).parent
import runpy

with DAG("runpy"):
    BashOperator(task_id="t", bash_command=runpy.run_path(str(HERE / "settings.py"))["T"])
