"""Total each region's sales, then report them together."""

import os

import pendulum
from airflow.sdk import TaskGroup, dag, task

SALES = {"eu": [120, 80], "us": [200, 45, 5]}


@task
def fetch(region):
    return SALES.get(region, [])


@task
def total(amounts):
    return sum(amounts)


@task
def report(totals):
    for region, amount in totals.items():
        print(f"{region}: {amount}")


@dag(schedule="@weekly", start_date=pendulum.datetime(2025, 1, 1, tz="UTC"))
def regional_reports():
    totals = {}
    for region in os.environ["REPORT_REGIONS"].split(","):
        with TaskGroup(region):
            totals[region] = total(fetch(region))
    report(totals)


regional_reports()
