"""Appends each day's sales to a ledger. One day has an amount that `total` can't read."""

import csv
import datetime as dt
from pathlib import Path

from airflow.sdk import DAG, Variable, task

with DAG("daily_sales", schedule="@daily", start_date=dt.datetime(2025, 3, 1)):

    @task
    def extract(ds):
        with open("data/sales.csv", newline="") as file:
            return [row for row in csv.DictReader(file) if row["day"] == ds]

    @task
    def total(rows):
        amount = 0
        for row in rows:
            amount += int(row["amount"])
        return amount

    @task(depends_on_past=True)
    def publish(amount, ds):
        line = f"{ds} {amount} {Variable.get('currency')}"
        Path("out").mkdir(exist_ok=True)
        with open("out/ledger.txt", "a") as ledger:
            print(line, file=ledger)
        return line

    publish(total(extract()))
