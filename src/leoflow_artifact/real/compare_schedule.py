"""Compares an artifact's schedule with the timetable that real Airflow built."""

from __future__ import annotations

from typing import Any

from leoflow_artifact.airflow.cron_presets import CRON_PRESETS
from leoflow_artifact.model import Schedule
from leoflow_artifact.real.expectation import Expect
from leoflow_artifact.real.values import encode_real
from leoflow_artifact.values import timezone_name

_TIMETABLES = {
    "NullTimetable": "none",
    "OnceTimetable": "once",
    "ContinuousTimetable": "continuous",
    "CronTriggerTimetable": "cron",
    "CronDataIntervalTimetable": "cron",
    "MultipleCronTriggerTimetable": "multi_cron",
    "DeltaTriggerTimetable": "delta",
    "DeltaDataIntervalTimetable": "delta",
    "EventsTimetable": "events",
    "AssetTriggeredTimetable": "assets",
    "AssetOrTimeSchedule": "assets_or_time",
    "DatasetTriggeredTimetable": "assets",
    "DatasetOrTimeSchedule": "assets_or_time",
}


def compare_schedule(expect: Expect, field: str, ours: Schedule, real: Any) -> None:
    kind = type(real)
    built_in = kind.__module__.startswith(("airflow.sdk.", "airflow.timetables."))
    theirs = _TIMETABLES.get(kind.__name__, "custom") if built_in else "custom"
    expect(f"{field}.kind", ours.kind, theirs)
    if ours.kind != theirs or theirs == "custom":
        return
    expect(f"{field}.data_intervals", ours.data_intervals, "DataInterval" in kind.__name__)
    parts = _first(real, "timetables", "_timetables") or [real]
    if ours.kind in ("cron", "multi_cron"):
        written = [CRON_PRESETS.get(text, text) for text in ours.expressions or [ours.expression or ""]]
        expect(f"{field}.expression", written, [_first(part, "expression", "_expression") for part in parts])
        expect(f"{field}.timezone", ours.timezone, zone_name(_first(parts[0], "timezone", "_timezone")))
    if ours.kind == "delta":
        expect(f"{field}.delta", ours.delta, encode_real(_first(real, "delta", "_delta")))
    for name in ("interval", "run_immediately", "restrict_to_events"):
        expect(
            f"{field}.{name}",
            ours.args.get(name),
            encode_real(_first(parts[0], name, f"_{name}") or None),
        )
    if ours.kind == "events":
        expect(
            f"{field}.event_dates",
            ours.args.get("event_dates", []),
            encode_real(sorted(real.event_dates)),
        )
    if ours.assets:
        expect(
            f"{field}.assets", ours.assets, encode_real(_first(real, "asset_condition", "dataset_condition"))
        )
    if ours.time:
        compare_schedule(expect, f"{field}.time", ours.time, real.timetable)


def zone_name(zone: Any) -> str:
    return zone if isinstance(zone, str) else timezone_name(zone)


def _first(owner: Any, *names: str) -> Any:
    """The SDK's timetables and the scheduler's name the same things differently."""
    return next((getattr(owner, name) for name in names if hasattr(owner, name)), None)
