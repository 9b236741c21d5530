import os
import time
from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

os.environ["TZ"] = "Asia/Tokyo"
time.tzset()
d = datetime.fromtimestamp(1700000000)
with DAG("time_zone_after_tzset"):
    BashOperator(task_id="t", bash_command=f"echo {d}")
