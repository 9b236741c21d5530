"""Airflow's timetables from an artifact's schedule."""

from __future__ import annotations

from typing import Any

from airflow import sdk

from leoflow_artifact.model import Schedule
from leoflow_artifact.values import decode, timezone_named


def timetable(schedule: Schedule) -> Any:
    """Enough of it to work out a manual run's interval. None where that is the logical date itself."""
    args = decode(dict(schedule.args))
    if schedule.kind == "cron":
        kind = sdk.CronDataIntervalTimetable if schedule.data_intervals else sdk.CronTriggerTimetable
        return kind(schedule.expression, timezone=zone_named(schedule.timezone), **args)
    if schedule.kind == "multi_cron":
        return sdk.MultipleCronTriggerTimetable(
            *schedule.expressions, timezone=zone_named(schedule.timezone), **args
        )
    if schedule.kind == "delta":
        kind = sdk.DeltaDataIntervalTimetable if schedule.data_intervals else sdk.DeltaTriggerTimetable
        return kind(decode(schedule.delta), **args)
    if schedule.kind == "events":
        return sdk.EventsTimetable(**{"event_dates": [], **args})
    if schedule.time:
        return timetable(schedule.time)
    return None


def zone_named(name: str | None) -> Any:
    import pendulum

    if name and name[0] in "+-":
        offset = timezone_named(name).utcoffset(None)
        if offset:
            return pendulum.timezone(int(offset.total_seconds()))
    return pendulum.timezone(name or "UTC")
