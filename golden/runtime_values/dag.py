"""Arguments stay symbolic, and need neither a pin nor an assumption."""

import os
from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Variable

BUCKET = os.getenv("SHOP_BUCKET", "lake")

with DAG("runtime_values"):
    BashOperator(task_id="formatted", bash_command=f"ls {BUCKET.lower()}/orders")
    BashOperator(
        task_id="nested", bash_command="env", env={"TOKEN": Variable.get("shop_token"), "PLAIN": "1"}
    )
    BashOperator(
        task_id="joined", bash_command="ls", cwd=os.path.join(os.getenv("SHOP_HOME") or "/srv", "in")
    )
    BashOperator(task_id="clock", bash_command="echo " + datetime.now().strftime("%Y"))
    BashOperator(task_id="concrete", bash_command="echo {{ var.value.shop_token }}")
