"""What compiles with a warning, because something had to be assumed."""

import os
import subprocess

from acme import LoadOperator, traced
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task

try:
    import ujson as json
except ImportError:
    import json

REVISION = subprocess.check_output(["echo", "1a2b3c"], text=True)


@task
@traced
def export():
    return json.dumps([])


with DAG("assumptions"):
    LoadOperator(task_id="load", rows=export(), revision=REVISION)
    if os.getenv("SHOP_STAGE") == "prod":
        BashOperator(task_id="publish", bash_command="true")
