"""One pass reports them all."""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, TaskGroup

with DAG("many_mistakes", schedule="0 25 * * *"):
    TaskGroup("load orders")
    BashOperator(task_id="rule", bash_command="true", trigger_rule="all_sucess")
    BashOperator(task_id="misspelt", bash_command="true", retrys=2)
    BashOperator(task_id="incomplete")
    FileSensor(task_id="wait", filepath="orders.csv", timeout=600, mode="rescheduled")
    BashOperator(task_id="dated", bash_command="true", start_date="2025-01-01")
