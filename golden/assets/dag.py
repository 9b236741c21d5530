from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, AssetAlias, asset

orders = Asset("s3://lake/orders", extra={"format": "csv"})
refunds = Asset(name="refunds", uri="s3://lake/refunds", group="finance")

with DAG("producer", schedule="@hourly"):
    EmptyOperator(task_id="publish", outlets=[orders, AssetAlias("latest")])

with DAG("consumer", schedule=(orders & refunds) | Asset.ref(name="rates")):
    EmptyOperator(task_id="join", inlets=[orders])


@asset(schedule="@daily")
def rates():
    pass
