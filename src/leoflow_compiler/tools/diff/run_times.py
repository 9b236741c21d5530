"""When a DAG's next runs start, and how many lie behind it."""

from __future__ import annotations

import datetime as dt
import itertools
from collections.abc import Iterator

from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, decode, duration_seconds, tag_of, timezone_named, walk
from leoflow_compiler.analysis.schedules import crons_of
from leoflow_compiler.analysis.simulated_year import Clock

MOST_COUNTED = 100_000
_RUNS_SHOWN = 3
# Enough for three runs on 29 February.
_YEARS_AHEAD = 16


class _NotKnown(Exception):
    pass


def next_runs(dag: Dag, now: dt.datetime) -> list[str] | None:
    """In ISO 8601, in the schedule's zone. An interval's are those of a DAG that has no runs yet.

    None if they depend on a run-time value or on a timetable's code.
    """
    schedule = dag.schedule.time or dag.schedule
    if schedule.kind in ("none", "assets"):
        return []
    if schedule.kind not in ("cron", "multi_cron", "delta"):
        return None
    try:
        if schedule.kind == "delta":
            return [time.isoformat() for time in itertools.islice(_interval_runs(dag, now), _RUNS_SHOWN)]
        zone = timezone_named(schedule.timezone or "UTC")
        start = _moment(dag.start_date) or now
        years = range(max(start, now).year - 1, max(start, now).year + _YEARS_AHEAD)
        coming = (time for time in _cron_runs(dag, years) if time > now.timestamp())
        times = list(itertools.islice(coming, _RUNS_SHOWN))
        return [dt.datetime.fromtimestamp(time, zone).isoformat() for time in times]
    except (_NotKnown, LookupError, OverflowError, ValueError):
        return None


def runs_due(dag: Dag, now: dt.datetime) -> int | None:
    """How many fall between its start date and now. Counting stops past MOST_COUNTED."""
    schedule = dag.schedule.time or dag.schedule
    if schedule.kind in ("none", "assets", "once", "continuous") or dag.start_date is None:
        return 0
    try:
        start = _moment(dag.start_date) or now
        if start >= now:
            return 0
        if schedule.kind in ("cron", "multi_cron"):
            runs = _cron_runs(dag, range(start.year - 1, now.year + 2))
            past = itertools.takewhile(lambda time: time <= now.timestamp(), runs)
            return len(list(itertools.islice(past, MOST_COUNTED + 1)))
        step = duration_seconds(schedule.delta) if schedule.kind == "delta" else None
        if not step or step < 0:
            return None
        last = now - dt.timedelta(seconds=step * schedule.data_intervals)
        last = min(last, _moment(dag.end_date) or last)
        return min(max(int((last - start).total_seconds() // step) + 1, 0), MOST_COUNTED + 1)
    except (_NotKnown, LookupError, OverflowError, ValueError):
        return None


def _interval_runs(dag: Dag, now: dt.datetime) -> Iterator[dt.datetime]:
    """From now on."""
    schedule = dag.schedule.time or dag.schedule
    if not any(tag_of(part) in ("$timedelta", "$relativedelta") for part in walk(schedule.delta)):
        raise _NotKnown
    step = decode(schedule.delta)
    start, end = _moment(dag.start_date), _moment(dag.end_date)
    seconds = (now + step - now).total_seconds()
    is_even = not (getattr(step, "months", 0) or getattr(step, "years", 0))
    if seconds <= 0:
        raise _NotKnown
    if start and (dag.catchup or start > now):
        date = start
    elif not schedule.data_intervals:
        date = now
    elif is_even:
        # Airflow rounds the time down to a whole number of intervals since 1970.
        date = dt.datetime.fromtimestamp(now.timestamp() // seconds * seconds, dt.UTC) - step
        date = max(date, start or date)
    else:
        date = start or now
    if is_even and date < now:
        date += dt.timedelta(seconds=max((now - date).total_seconds() // seconds - 1, 0) * seconds)
    while end is None or date <= end:
        time = date + step if schedule.data_intervals else date
        if time >= now:
            yield time
        date += step


def _cron_runs(dag: Dag, years: range) -> Iterator[int]:
    schedule = dag.schedule.time or dag.schedule
    clock = Clock(crons_of(schedule), schedule.timezone or "UTC")
    start, end = _moment(dag.start_date), _moment(dag.end_date)
    previous = None
    for year in years:
        for time in sorted(clock.times_in(year)):
            # With data intervals, a run bears the date on which its period began.
            date, previous = previous if schedule.data_intervals else time, time
            if date is None or (start and date < start.timestamp()):
                continue
            if end and date > end.timestamp():
                return
            yield time


def _moment(date: Json) -> dt.datetime | None:
    if date is None:
        return None
    if not isinstance(date, str):
        raise _NotKnown
    moment = dt.datetime.fromisoformat(date)
    return moment.replace(tzinfo=moment.tzinfo or dt.UTC)
