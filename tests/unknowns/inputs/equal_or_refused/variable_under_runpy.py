import os
import runpy

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

S = runpy.run_path(os.path.join(os.path.dirname(__file__), "settings", "home.py"))
with DAG("variable_under_runpy"):
    BashOperator(task_id="t", bash_command="load " + S["HOME_DIR"])
