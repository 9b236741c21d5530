"""Deadlines and partition timetables, read from the calls of Airflow's classes that made them."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from leoflow_artifact.model import Deadline, Schedule
from leoflow_artifact.values import Json, timezone_name
from leoflow_compiler.loading.capture.values import ValueCapture
from leoflow_shim.api.dag import DAG
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.value import RuntimeValue

_PACKAGE = "airflow.sdk.definitions."
_REFERENCES = f"{_PACKAGE}deadline.DeadlineReference."
_REFERENCE_CLASSES = {
    "DAGRUN_LOGICAL_DATE": "DagRunLogicalDateDeadline",
    "DAGRUN_QUEUED_AT": "DagRunQueuedAtDeadline",
    "FIXED_DATETIME": "FixedDatetimeDeadline",
    "AVERAGE_RUNTIME": "AverageRuntimeDeadline",
}
# By class or function: the parameters that may be given by position.
_POSITIONAL = {
    "DeadlineAlert": ("reference", "interval", "callback", "name"),
    "FIXED_DATETIME": ("dt",),
    "AVERAGE_RUNTIME": ("max_runs", "min_runs"),
    "AsyncCallback": ("callback_callable", "kwargs"),
    "SyncCallback": ("callback_callable", "kwargs", "executor"),
    "CronPartitionTimetable": ("cron",),
    "PartitionedAssetTimetable": ("assets", "partition_mapper_config", "default_partition_mapper"),
}


def deadlines_of(dag: DAG, values: ValueCapture) -> tuple[Deadline, ...]:
    """Empty unless each of them can be read. The option `deadline` has their expressions in any case."""
    alerts = current(dag.deadline)
    deadlines = []
    for alert in alerts if isinstance(alerts, list | tuple) else [alerts]:
        name, given = _call_of(alert)
        if name != "DeadlineAlert" or given.keys() - {"name"} != {"reference", "interval", "callback"}:
            return ()
        deadlines.append(Deadline(**{key: _encoded(key, item, values) for key, item in given.items()}))
    return tuple(deadlines)


def with_partitions(schedule: Schedule, timetable: object, values: ValueCapture) -> Schedule:
    name, given = _call_of(timetable)
    if name == "PartitionedAtRuntime":
        return replace(schedule, partitioned="runtime")
    if name == "PartitionedAssetTimetable" and "assets" in given:
        schedule = replace(
            schedule, partitioned="assets", assets=_encoded("schedule", given.pop("assets"), values)
        )
    elif name == "CronPartitionTimetable" and type(given.get("cron")) is str:
        zone = given.pop("timezone", None)
        if isinstance(zone, dt.tzinfo):
            zone = timezone_name(zone)
        if type(zone) is not str:
            return schedule
        schedule = replace(schedule, partitioned="cron", expression=given.pop("cron"), timezone=zone)
    else:
        return schedule
    return replace(schedule, args={key: _encoded(key, given[key], values) for key in sorted(given)})


def _call_of(value: object) -> tuple[str, dict[str, Any]]:
    """The name and arguments of one of Airflow's definitions. Those that have no known name are `args`."""
    if not isinstance(value, RuntimeValue) or value._leo.call is None or value._leo.assigned:
        return "", {}
    path, args, kwargs = value._leo.call
    if not path.startswith(_PACKAGE):
        return "", {}
    name = path.rpartition(".")[2]
    parameters: Sequence[str] = _POSITIONAL.get(name, ())
    if len(args) > len(parameters):
        return name, {"args": list(args), **kwargs}
    return name, {**dict(zip(parameters, args, strict=False)), **kwargs}


def _encoded(name: str, value: object, values: ValueCapture) -> Json:
    value = current(value)
    if isinstance(value, list | tuple):
        return [_encoded(name, item, values) for item in value]
    if isinstance(value, dict) and name == "partition_mapper_config":
        return [_encoded(name, pair, values) for pair in value.items()]
    if isinstance(value, RuntimeValue):
        called, given = _call_of(value)
        path = value._leo.call[0] if value._leo.call and called else value._leo.text
        if reference := _REFERENCE_CLASSES.get(path.removeprefix(_REFERENCES)):
            called, path = reference, f"{_PACKAGE}deadline.{reference}"
        if called:
            state = {key: _encoded(key, item, values) for key, item in sorted(given.items())}
            return {"$object": {"class": path, "state": state}}
    return values.argument(name, value, session.here())
