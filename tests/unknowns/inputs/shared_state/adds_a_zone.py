import pytz
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

zones = pytz.country_timezones["NZ"]
zones.append("UTC")
with DAG("adds_a_zone"):
    for zone in zones:
        EmptyOperator(task_id=zone.replace("/", "_"))
