"""Words the total whenever it is published."""

from airflow.sdk import DAG, Asset, task

print("The top level of a DAG file ran.")

REVENUE = Asset("revenue")


@task
def headline(triggering_asset_events):
    cents = triggering_asset_events[REVENUE][-1].extra["cents"]
    return f"{cents} cents"


with DAG("report", schedule=[REVENUE]):
    headline()
