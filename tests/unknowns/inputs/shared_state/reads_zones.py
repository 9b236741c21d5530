import pytz
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

zones = pytz.country_timezones["NZ"]

with DAG("reads_zones"):
    for zone in zones:
        EmptyOperator(task_id=zone.replace("/", "_"))
