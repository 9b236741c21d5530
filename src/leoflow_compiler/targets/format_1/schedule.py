"""When a DAG runs: its schedule and its start date."""

from __future__ import annotations

import datetime as dt
import re

from leoflow_artifact.airflow.cron_presets import CRON_PRESETS
from leoflow_artifact.model import Schedule
from leoflow_artifact.values import Json, decode, tag_of
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin
from leoflow_compiler.targets.format_1.allowed import no_place_for, unlisted_fields
from leoflow_compiler.targets.format_1.refusals import Refuser

# The control plane knows the others by name.
_UNKNOWN_PRESET = "@quarterly"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
# For each field of a cron line: its least and greatest value, and the names of its values.
_FIELDS = ((0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, _MONTHS), (0, 6, _DAYS))
_TERM = re.compile(r"(?:[*?]|(\w+)(?:-(\w+))?)(?:/0*[1-9][0-9]*)?", re.ASCII)
_USE_CRON = 'use one cron line of five fields, such as "*/30 * * * *", or a preset such as "@daily"'
_KINDS = {
    "delta": "a schedule by time span",
    "multi_cron": "a schedule of several cron lines",
    "events": "a schedule of events",
    "assets": "a schedule by assets",
    "assets_or_time": "a schedule by assets",
}
_UTC = ("UTC", "Etc/UTC", "+00:00", "GMT", "Etc/GMT")
_FIXED_DATE = "write a fixed date, as in `datetime(2025, 1, 1)`"


def schedule_text(schedule: Schedule, refuse: Refuser) -> str | None:
    if schedule.kind in ("none", "once"):
        return "@once" if schedule.kind == "once" else None
    if schedule.kind != "cron" or schedule.expression is None:
        kind = _KINDS.get(schedule.kind, f"a {schedule.kind} schedule")
        refuse("schedule", f"{kind} can't be kept", _USE_CRON)
        return None
    text = schedule.expression
    if text == _UNKNOWN_PRESET:
        text = CRON_PRESETS[text]
    if text not in CRON_PRESETS and not _is_standard_cron(text):
        way_out = "use five fields of numbers, names, `*`, rising ranges and steps; write Sunday as 0"
        refuse("schedule", f"the scheduler can't read the cron line `{text}`", way_out)
    if schedule.timezone not in _UTC:
        problem = f"the schedule is in {schedule.timezone}, and would fire by UTC"
        refuse("schedule", problem, "give the start date and the schedule in UTC")
    if schedule.data_intervals:
        refuse("schedule", "runs wouldn't cover the data interval that ends as they start", _USE_CRON)
    for name in (*schedule.args, *unlisted_fields(schedule)):
        refuse("schedule", *no_place_for(name))
    return text


def _is_standard_cron(text: str) -> bool:
    """Airflow's cron library also takes seconds, `L`, `#`, 7 for Sunday, and ranges that wrap around."""
    if len(parts := text.lower().split()) != len(_FIELDS):
        return False
    for part, (least, most, names) in zip(parts, _FIELDS, strict=True):
        for term in part.split(","):
            if not (match := _TERM.fullmatch(term)):
                return False
            ends = [
                least + names.index(end) if end in names else int(end) if end.isdigit() else -1
                for end in match.groups()
                if end
            ]
            if ends != sorted(ends) or not all(least <= end <= most for end in ends):
                return False
    return True


def start_date(built: BuiltDag, refuse: Refuser) -> str | None:
    """The format has one start date, so all tasks must start together, as they do from `default_args`."""
    of_dag = built.dag.start_date
    if tag_of(of_dag):
        # Where the DAG has none of its own, a task knows the place in `default_args`.
        owners: list[BuiltDag | TaskOrigin] = [built, *built.tasks.values()]
        spans = (owner.arguments.get("start_date") for owner in owners)
        refuse(next(filter(None, spans), built.span), "the start date is known only at run time", _FIXED_DATE)
        return None
    floor = dt.datetime.fromisoformat(of_dag) if of_dag else None
    starts = {}
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        given = None if "start_date" in origin.detached.own_parameters else task.args.get("start_date")
        own = _moment(given)
        if given is not None and own is None:
            refuse(origin.span_of("start_date"), "the start date is known only at run time", _FIXED_DATE)
        else:
            starts[task.task_id] = max(filter(None, (floor, own)), default=None)
    first = None if None in starts.values() else min(filter(None, starts.values()), default=floor)
    for task_id, start in starts.items():
        if start != first:
            problem = "a task's own `start_date` would have no effect"
            refuse(built.tasks[task_id].span_of("start_date"), problem, "give the start date to the DAG")
    return first.isoformat() if first else None


def _moment(value: Json) -> dt.datetime | None:
    if tag_of(value) == "$pendulum":
        return _moment(value["$pendulum"])
    held = decode(value, lambda tag, payload: None)
    if not isinstance(held, dt.datetime):
        return None
    return held.astimezone(dt.UTC) if held.tzinfo else held.replace(tzinfo=dt.UTC)
