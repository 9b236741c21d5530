"""A DAG for each kind of schedule that needs no source."""

from datetime import timedelta

import pendulum
from airflow.sdk import DAG, Asset
from airflow.timetables.assets import AssetOrTimeSchedule
from airflow.timetables.events import EventsTimetable
from airflow.timetables.interval import CronDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable, MultipleCronTriggerTimetable

START = pendulum.datetime(2025, 1, 1, tz="Europe/Lisbon").add(months=6)

once = DAG("once", schedule="@once")
continuous = DAG("continuous", schedule="@continuous", max_active_runs=1)
local_cron = DAG("local_cron", schedule="30 6 * * MON-FRI", start_date=START, catchup=True)
intervals = DAG("intervals", schedule=CronDataIntervalTimetable("0 0 * * *", timezone="Asia/Tokyo"))
twice = DAG("twice", schedule=MultipleCronTriggerTimetable("0 6 * * *", "30 18 * * *", timezone="UTC"))
delta = DAG("delta", schedule=timedelta(hours=4))
events = DAG("events", schedule=EventsTimetable(event_dates=[START], restrict_to_events=True))
either = DAG(
    "either",
    schedule=AssetOrTimeSchedule(
        timetable=CronTriggerTimetable("0 1 * * *", timezone="UTC"), assets=[Asset("orders")]
    ),
)
