"""Wait for three partners' sales files, add them up, and store the totals."""

import json
import time
from pathlib import Path

import pendulum
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, task

PARTNERS = ["acme", "globex", "initech"]
DATA = Path(__file__).parent / "data"


@task(priority_weight=0)
def deliver(ds=None):
    """Plays the partners. It is last in line, so it runs only if the sensors leave it a slot."""
    time.sleep(1)
    (DATA / ds).mkdir(parents=True, exist_ok=True)
    for number, partner in enumerate(PARTNERS, start=1):
        (DATA / ds / f"{partner}.txt").write_text(f"{number * 100}\n{number * 10}\n")


@task
def process(ds=None):
    return {name: sum(map(int, (DATA / ds / f"{name}.txt").read_text().split())) for name in PARTNERS}


@task
def store(totals, ds=None):
    (DATA / ds / "totals.json").write_text(json.dumps(totals))


with DAG("partner_files", schedule="@daily", start_date=pendulum.datetime(2025, 1, 1, tz="UTC")):
    sensors = [
        FileSensor(
            task_id=f"wait_for_{partner}",
            filepath="{{ ds }}/" + f"{partner}.txt",
            mode="reschedule",
            poke_interval=3,
            timeout=120,
        )
        for partner in PARTNERS
    ]
    totals = process()
    sensors >> totals
    store(totals)
    deliver()
