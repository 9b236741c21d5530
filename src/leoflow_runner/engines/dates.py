"""The scheduled dates of a range, for the schedules that need no Airflow."""

from __future__ import annotations

import datetime as dt
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact.model import Schedule
from leoflow_artifact.values import decode


class ScheduledDate(NamedTuple):
    """In ISO 8601 and UTC."""

    logical_date: str
    interval_start: str
    interval_end: str
    run_after: str


def has_dates(schedule: Schedule) -> bool:
    return (schedule.time or schedule).kind in ("cron", "multi_cron", "delta", "events", "custom")


def plain_dates(schedule: Schedule, first: dt.datetime, last: dt.datetime) -> list[ScheduledDate] | None:
    """Both ends count. None if the dates are Airflow's to work out."""
    schedule = schedule.time or schedule
    ticks = _ticks(schedule, first.astimezone(dt.UTC))
    if ticks is None:
        return None
    dates = []
    for start, following in itertools.pairwise(ticks):
        if start > last:
            break
        end = following if schedule.data_intervals else start
        dates.append(ScheduledDate(start.isoformat(), start.isoformat(), end.isoformat(), end.isoformat()))
    return dates


def _ticks(schedule: Schedule, first: dt.datetime) -> Iterator[dt.datetime] | None:
    if "interval" in schedule.args:
        return None
    if schedule.kind == "delta":
        delta = decode(schedule.delta, lambda tag, held: None)
        if type(delta) is not dt.timedelta or delta <= dt.timedelta(0):
            return None
        return (first + delta * count for count in itertools.count())
    if schedule.kind != "cron" or schedule.timezone != "UTC" or schedule.expression == "@quarterly":
        return None
    from croniter import croniter

    if not schedule.expression or not croniter.is_valid(schedule.expression):
        return None
    ticks = croniter(schedule.expression, first - dt.timedelta(seconds=1)).all_next(dt.datetime)
    return itertools.dropwhile(lambda tick: tick < first, ticks)
