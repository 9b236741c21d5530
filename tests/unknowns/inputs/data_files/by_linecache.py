from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

HERE = Path(__file__).parent
import linecache

with DAG("lines"):
    BashOperator(task_id="t", bash_command=linecache.getline(str(HERE / "command.txt"), 1))
