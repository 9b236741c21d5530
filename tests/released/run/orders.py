import os
from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, Variable, task

with DAG("orders", schedule="@daily", start_date=datetime(2025, 1, 1), params={"region": "us"}):

    @task
    def extract(params=None):
        Variable.set("batch", "b-7")
        with open("extracted", "a") as file:
            file.write("once\n")
        return {"region": params["region"], "rows": (1, 2)}

    @task
    def load(found, ds=None):
        return [found["region"], sum(found["rows"]), Variable.get("batch"), ds]

    hold = BashOperator(task_id="hold", bash_command="test -e ready || sleep 600", cwd=".")
    poll = PythonSensor(
        task_id="poll", python_callable=lambda: os.path.exists("ready"), mode="reschedule", poke_interval=60
    )
    found = extract()
    found >> [hold, poll] >> load(found)
