"""When a schedule's runs start. Crons are sampled from fixed dates, so today's date changes no finding."""

from __future__ import annotations

import datetime as dt
import itertools
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from leoflow_artifact.airflow.cron_presets import CRON_PRESETS
from leoflow_artifact.model import Schedule
from leoflow_artifact.values import duration_seconds, tag_of, timezone_named
from leoflow_compiler.analysis.durations import DAY, HOUR

_SHORTEST_GAPS = {
    "@hourly": HOUR,
    "@daily": DAY,
    "@weekly": 7 * DAY,
    "@monthly": 28 * DAY,
    "@quarterly": 90 * DAY,
    "@yearly": 365 * DAY,
}
_UNITS = {"years": 365 * DAY, "months": 28 * DAY, "weeks": 7 * DAY, "days": DAY, "hours": HOUR, "minutes": 60}
_SAMPLED_RUNS = 64
# One in each half of the year, as daylight saving time may bring two schedules together.
_STARTS = (dt.datetime(2025, 1, 6, tzinfo=dt.UTC), dt.datetime(2025, 7, 7, tzinfo=dt.UTC))
_LEAPS = 200


class Cadence(NamedTuple):
    """The starts of successive runs, in seconds."""

    starts: Sequence[float]

    @property
    def interval(self) -> float:
        """The shortest."""
        return min(later - earlier for earlier, later in itertools.pairwise(self.starts))

    @property
    def is_even(self) -> bool:
        return self.starts[-1] - self.starts[0] == self.interval * (len(self.starts) - 1)

    def runs_within(self, seconds: float) -> int:
        """The most that start in a stretch of this length."""
        if self.is_even:
            return max(1, int(-(-seconds // self.interval)))
        return max(1, *(bisect_left(self.starts, at + seconds) - n for n, at in enumerate(self.starts)))


def cadence_of(schedule: Schedule) -> Cadence | None:
    """None unless runs start by the clock, at times that are known."""
    schedule = schedule.time or schedule
    if schedule.kind == "delta":
        seconds = duration_seconds(schedule.delta)
        delta = schedule.delta["$pendulum"] if tag_of(schedule.delta) == "$pendulum" else schedule.delta
        if tag_of(delta) == "$relativedelta" and delta["$relativedelta"].keys() <= _UNITS.keys():
            seconds = sum(_UNITS[unit] * count for unit, count in delta["$relativedelta"].items())
        return Cadence((0, seconds)) if seconds and seconds > 0 else None
    if schedule.expression in _SHORTEST_GAPS:
        return Cadence((0, _SHORTEST_GAPS[schedule.expression]))
    crons = crons_of(schedule)
    return _sampled(crons) if crons else None


def crons_of(schedule: Schedule) -> tuple[str, ...]:
    written = (schedule.expression,) if schedule.expression else schedule.expressions
    return tuple(CRON_PRESETS.get(cron, cron) for cron in written)


@cache
def _sampled(crons: tuple[str, ...]) -> Cadence | None:
    from croniter import croniter

    try:
        clocks = [croniter(cron, _STARTS[0]) for cron in crons]
        starts = sorted({clock.get_next(float) for clock in clocks for _ in range(_SAMPLED_RUNS)})
    except ValueError:
        # The expression is invalid, or names a day that never comes.
        return None
    return Cadence(starts[:_SAMPLED_RUNS])


@cache
def can_meet(cron: str, zone: str, other_cron: str, other_zone: str, earlier_by: float) -> bool:
    """Whether the second cron ever fires that many seconds before the first."""
    if (cron, zone, 0) == (other_cron, other_zone, earlier_by):
        return True
    from croniter import croniter

    try:
        for start in _STARTS:
            mine = croniter(cron, start.astimezone(timezone_named(zone)))
            theirs = croniter(other_cron, start.astimezone(timezone_named(other_zone)))
            at = start.timestamp()
            # Each leaps to the other's next time, so the sparser one sets the pace.
            for _ in range(_LEAPS):
                wanted = mine.get_next(float, start_time=at - 1) - earlier_by
                found = theirs.get_next(float, start_time=wanted - 1)
                if found == wanted:
                    return True
                at = found + earlier_by
    except (ValueError, OverflowError):
        return True
    return False
