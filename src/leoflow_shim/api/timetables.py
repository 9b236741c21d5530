"""Airflow's own timetables. Any other is a run-time value, and makes a custom schedule."""

from __future__ import annotations

import datetime as dt
from collections.abc import Collection
from typing import Any

from leoflow_artifact.airflow.cron_presets import CRON_PRESETS
from leoflow_shim.api import airflow2_checks
from leoflow_shim.api.assets import AssetAll, BaseAsset
from leoflow_shim.api.validation import schedules, shapes
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.concrete import need, plain_text
from leoflow_shim.symbolic.text import call_text, text_of
from leoflow_shim.symbolic.value import RuntimeValue

_PURPOSE = "the schedule"
_NO_INTERVAL = dt.timedelta()
_STORED_ARGUMENTS = {
    "interval": schedules.INTERVAL,
    "run_immediately": schedules.RUN_IMMEDIATELY,
    "restrict_to_events": shapes.JSON,
    "description": shapes.of_type("text", str, int, float).or_empty(),
}


def _reject(message: str, help: str) -> None:
    session.reject(ValueError, "invalid-schedule", message, help, argument="schedule")


class Timetable:
    kind = "none"
    can_be_scheduled = True
    data_intervals = False

    def __init__(self, **args: Any) -> None:
        for name, shape in _STORED_ARGUMENTS.items():
            if name in args and not _is_subclassed(self):
                shapes.require_to_store(name, args[name], shape)
        # Only those that differ from their defaults, all of which are falsy.
        self.args = {name: value for name, value in need(args, _PURPOSE, deep=True).items() if value}

    def _leo_text(self) -> str:
        return call_text(type(self).__name__, (), vars(self))


class NullTimetable(Timetable):
    can_be_scheduled = False


class OnceTimetable(Timetable):
    kind = "once"


class ContinuousTimetable(Timetable):
    kind = "continuous"


def _checked_cron(expression: Any) -> str:
    expression = plain_text(expression, _PURPOSE)
    if not isinstance(expression, str) or expression not in CRON_PRESETS:
        from croniter import croniter

        if not isinstance(expression, str) or not croniter.is_valid(expression):
            _reject(
                f"{expression!r} is not a valid cron expression",
                "write `schedule=None`, without quotes"
                if str(expression).lower() in ("none", "@none", "")
                else 'give five fields (minute, hour, day, month, weekday), as in "0 6 * * 1-5", or a preset '
                'such as "@daily"',
            )
    return str(expression)


class CronTriggerTimetable(Timetable):
    kind = "cron"

    @airflow2_checks.signature("CronTriggerTimetable", leading=2)
    def __init__(
        self,
        cron: Any = None,
        timezone: Any = None,
        *,
        expression: Any = None,
        interval: Any = _NO_INTERVAL,
        run_immediately: Any = False,
    ) -> None:
        super().__init__(interval=interval, run_immediately=run_immediately)
        self.expression = _checked_cron(expression if cron is None else cron)
        self.timezone = need(timezone, _PURPOSE)
        if self.timezone is None:
            session.fail(
                TypeError, "invalid-schedule", "a cron timetable needs a time zone", 'add `timezone="UTC"`'
            )


class CronDataIntervalTimetable(CronTriggerTimetable):
    data_intervals = True

    @airflow2_checks.signature("CronDataIntervalTimetable", leading=2)
    def __init__(self, cron: Any = None, timezone: Any = None, *, expression: Any = None) -> None:
        super().__init__(expression if cron is None else cron, timezone=timezone)


class MultipleCronTriggerTimetable(Timetable):
    kind = "multi_cron"

    def __init__(
        self, *crons: Any, timezone: Any, interval: Any = _NO_INTERVAL, run_immediately: Any = False
    ) -> None:
        super().__init__(interval=interval, run_immediately=run_immediately)
        if not crons:
            _reject("this timetable has no cron expression", "give at least one")
        self.expressions = tuple(map(_checked_cron, crons))
        self.timezone = need(timezone, _PURPOSE)


class DeltaTriggerTimetable(Timetable):
    kind = "delta"

    def __init__(self, delta: Any, *, interval: Any = _NO_INTERVAL) -> None:
        super().__init__(interval=interval)
        self.delta = need(delta, _PURPOSE)
        start = dt.datetime(2001, 1, 1)
        if not shapes.is_delta(self.delta) or start + self.delta <= start:
            _reject(
                f"a schedule's interval must be positive, not {text_of(self.delta)}", "use a longer timedelta"
            )


class DeltaDataIntervalTimetable(DeltaTriggerTimetable):
    data_intervals = True

    def __init__(self, delta: Any) -> None:
        super().__init__(delta)


class EventsTimetable(Timetable):
    kind = "events"

    def __init__(
        self,
        event_dates: Any,
        restrict_to_events: Any = False,
        presorted: Any = False,
        description: Any = None,
    ) -> None:
        dates = need(list(event_dates), _PURPOSE, deep=True)
        if shapes.require("event_dates", dates, schedules.EVENTS):
            dates = sorted(dates)
            if any(date.tzinfo is None for date in dates):
                message = "an event has no time zone, so the scheduler can't compare it with the time"
                session.warn("breaks-when-run", message, schedules.EVENTS.help)
        super().__init__(event_dates=dates, restrict_to_events=restrict_to_events, description=description)


class SdkEventsTimetable(EventsTimetable):
    """The class of `airflow.sdk`, which Airflow stores without a key that it needs to read it back."""


class AssetTriggeredTimetable(Timetable):
    kind = "assets"

    def __init__(self, assets: Any) -> None:
        super().__init__()
        assets = need(assets, _PURPOSE, deep=True)
        self.asset_condition = assets if isinstance(assets, BaseAsset) else AssetAll(*assets)


class SdkAssetTriggeredTimetable(AssetTriggeredTimetable):
    """The class of `airflow.sdk`, which takes no list."""

    def __init__(self, assets: Any) -> None:
        shapes.require_to_store("assets", assets, schedules.ASSET)
        super().__init__(assets)


class AssetOrTimeSchedule(AssetTriggeredTimetable):
    kind = "assets_or_time"

    def __init__(self, *, timetable: Any, assets: Any) -> None:
        super().__init__(assets)
        shapes.require("timetable", timetable, shapes.of_type("a timetable", Timetable))
        self.timetable = timetable_for(timetable, lambda: dt.UTC)
        self.can_be_scheduled = self.timetable.can_be_scheduled


class CustomTimetable(Timetable):
    kind = "custom"

    def __init__(self, given: object) -> None:
        super().__init__()
        self.given = given
        # Only its own code knows, so nothing is refused on this ground.
        self.can_be_scheduled = False


def timetable_for(schedule: Any, timezone: Any, *, data_intervals: bool = False) -> Timetable:
    """`timezone` is called only if the schedule has a use for it, since it may not be known."""
    if not (isinstance(schedule, RuntimeValue) and schedule._leo.instance):
        schedule = need(schedule, _PURPOSE)
    if isinstance(schedule, RuntimeValue) or (isinstance(schedule, Timetable) and _is_subclassed(schedule)):
        return CustomTimetable(schedule)
    if isinstance(schedule, Timetable):
        if not shapes.require_to_store("timezone", vars(schedule).get("timezone", "UTC"), schedules.ZONE):
            vars(schedule)["timezone"] = "UTC"
        if isinstance(schedule, SdkEventsTimetable):
            message = "Airflow 3.3 can't read back a DAG that has the SDK's EventsTimetable"
            session.error("invalid-schedule", message, "import it from `airflow.timetables.events`")
        return schedule
    if schedule is None:
        return NullTimetable()
    if schedule in ("@once", "@continuous"):
        return OnceTimetable() if schedule == "@once" else ContinuousTimetable()
    if isinstance(schedule, str):
        kind = CronDataIntervalTimetable if data_intervals else CronTriggerTimetable
        return kind(schedule, timezone=timezone())
    if shapes.is_delta(schedule):
        return (DeltaDataIntervalTimetable if data_intervals else DeltaTriggerTimetable)(schedule)
    if isinstance(schedule, BaseAsset | Collection):
        return AssetTriggeredTimetable(schedule)
    if isinstance(schedule, type):
        _reject(f"the class {schedule.__name__} is not a schedule", "call it, to make a timetable")
        return NullTimetable()
    _reject(
        f"{text_of(schedule)} is not a schedule",
        "give a cron string, a timedelta, a timetable, assets or None",
    )
    return NullTimetable()


def _is_subclassed(timetable: Timetable) -> bool:
    return type(timetable).__module__ != __name__
