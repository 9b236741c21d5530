"""The scheduled dates of a range, from Airflow's own timetable."""

from __future__ import annotations

from typing import Any

import pendulum
from airflow.timetables.base import TimeRestriction

from leoflow_runner.core.errors import described
from leoflow_runner.process.channel import Message


def scheduled_dates(timetable: Any, job: Message) -> Message:
    first, last = (pendulum.parse(job[end]) for end in ("first", "last"))
    restriction = TimeRestriction(first, last, catchup=True)
    dates = []
    interval = None
    try:
        while info := timetable.next_dagrun_info(
            last_automated_data_interval=interval, restriction=restriction
        ):
            if info.data_interval is None or (interval and info.data_interval == interval):
                return {"refusal": "its timetable gives no series of data intervals"}
            interval = info.data_interval
            moments = (info.logical_date, interval.start, interval.end, info.run_after)
            dates.append([pendulum.instance(one).in_timezone("UTC").isoformat() for one in moments])
    except Exception as error:
        return {"refusal": described(error)}
    return {"dates": dates}
