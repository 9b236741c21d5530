"""Every run of a cron schedule in one fixed year, so that today's date changes no finding."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from leoflow_artifact.values import timezone_named

YEAR = 2026


class Clock(NamedTuple):
    crons: tuple[str, ...]
    zone: str

    def year_of(self, moment: float) -> int:
        return dt.datetime.fromtimestamp(moment, timezone_named(self.zone)).year

    def times_in(self, year: int) -> set[int]:
        return set().union(*(_times_in(year, cron, self.zone) for cron in self.crons))


class Misses(NamedTuple):
    missed: int
    runs: int
    # In the zone of the schedule that misses.
    first: dt.datetime
    # Where the two zones' clocks don't change together.
    by_clock_change: bool


@lru_cache(maxsize=1024)
def misses_of(mine: Clock, other: Clock, earlier_by: float) -> Misses | None:
    """The runs of the first for which the second has none that many seconds before; None if none is known."""
    if mine == other and not earlier_by:
        return None
    try:
        runs = mine.times_in(YEAR)
        if not runs:
            return None
        theirs: set[int] = set()
        for year in range(other.year_of(min(runs) - earlier_by), other.year_of(max(runs) - earlier_by) + 1):
            theirs |= other.times_in(year)
    except (ValueError, OverflowError):
        return None
    missed = [run for run in runs if run - earlier_by not in theirs]
    if not missed:
        return None
    first = dt.datetime.fromtimestamp(min(missed), timezone_named(mine.zone))
    return Misses(len(missed), len(runs), first, _shift_in_summer(mine) != _shift_in_summer(other))


def _shift_in_summer(clock: Clock) -> float:
    zone = timezone_named(clock.zone)
    winter, summer = dt.datetime(YEAR, 1, 1, tzinfo=zone), dt.datetime(YEAR, 7, 1, tzinfo=zone)
    return summer.timestamp() - winter.timestamp()


@lru_cache(maxsize=64)
def _times_in(year: int, cron: str, zone_name: str) -> frozenset[int]:
    """Days come from croniter and times from its fields, since stepping through each run is slow."""
    from croniter import croniter

    fields = cron.split()
    if len(fields) != 5 or any(field.upper().startswith("R") for field in fields):
        raise ValueError("it has seconds or a random field")
    minutes, hours = croniter.expand(cron)[0][:2]
    every_hour = hours == ["*"]
    seconds: list[int] = []
    for hour in range(24) if every_hour else map(int, hours):
        for minute in range(60) if minutes == ["*"] else map(int, minutes):
            seconds.append(hour * 3600 + minute * 60)
    zone = timezone_named(zone_name)
    times: set[int] = set()
    for day in _days_in(year, fields[2:]):
        midnight = day.replace(tzinfo=zone)
        before, after = midnight - dt.timedelta(days=1), midnight + dt.timedelta(days=2)
        if before.utcoffset() == after.utcoffset():
            start = int(midnight.timestamp())
            times.update(start + second for second in seconds)
        else:
            for second in seconds:
                times.update(_moments(midnight + dt.timedelta(seconds=second), every_hour))
    return frozenset(times)


def _days_in(year: int, fields: list[str]) -> Iterator[dt.datetime]:
    from croniter import croniter

    day = dt.datetime(year - 1, 12, 31)
    days = croniter(" ".join(["0", "0", *fields]), day)
    while True:
        day = day + dt.timedelta(days=1) if set(fields) == {"*"} else days.get_next(dt.datetime)
        if day.year > year:
            return
        yield day


def _moments(local: dt.datetime, every_hour: bool) -> list[int]:
    """Where a clock change repeats or skips a time, Airflow takes the later one. An hourly cron has both."""
    readings = [int(local.replace(fold=fold).timestamp()) for fold in (0, 1)]
    return readings if every_hour else [max(readings)]
