from datetime import datetime, timedelta

import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, CronDataIntervalTimetable, DeltaDataIntervalTimetable

DATES = "echo {{ ds }} {{ ts }} {{ data_interval_start }} {{ data_interval_end }} {{ macros.ds_add(ds, 2) }}"

for name, schedule in {
    "cron": "30 6 * * *",
    "cron_intervals": CronDataIntervalTimetable("30 6 * * *", timezone="Europe/Berlin"),
    "delta_intervals": DeltaDataIntervalTimetable(timedelta(hours=5)),
}.items():
    with DAG(
        name, schedule=schedule, start_date=datetime(2025, 1, 1, tzinfo=pendulum.timezone("Asia/Tokyo"))
    ):
        BashOperator(task_id="dates", bash_command=DATES)
