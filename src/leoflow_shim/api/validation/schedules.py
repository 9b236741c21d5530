"""The arguments of timetables, deadlines and their callbacks."""

from __future__ import annotations

import datetime as dt
import inspect
import re
from collections.abc import Container, Mapping
from pathlib import PurePath
from typing import Any

from leoflow_artifact.airflow.cron_presets import CRON_PRESETS
from leoflow_artifact.values import timezone_named
from leoflow_shim.api.assets import BaseAsset
from leoflow_shim.api.validation import shapes
from leoflow_shim.api.validation.shapes import JSON, NO_KNOWN_VALUE, Shape, of_type


def _is_zone(zone: object) -> bool:
    if not isinstance(zone, str):
        return isinstance(zone, dt.tzinfo) and type(zone).__module__.startswith("pendulum")
    try:
        timezone_named(zone)
    except (KeyError, ValueError, OSError):
        return zone.lower() == "utc"
    return True


def _is_cron(expression: object) -> bool:
    from croniter import croniter

    return isinstance(expression, str) and (expression in CRON_PRESETS or croniter.is_valid(expression))


def _is_path(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)*", value.strip()))


def _is_awaitable(value: object) -> bool:
    return inspect.iscoroutinefunction(value) or hasattr(value, "__await__") or _is_path(value)


def _is_asset_condition(value: object) -> bool:
    if isinstance(value, list | tuple | set):
        return all(map(ASSET.fits, value))
    return isinstance(value, BaseAsset)


def _is_mapper_config(value: object) -> bool:
    return isinstance(value, Mapping) and all(map(NO_KNOWN_VALUE.fits, value.values()))


def _can_be_stored(value: object) -> bool:
    is_relative = shapes.is_delta(value) and not isinstance(value, dt.timedelta)
    return not (callable(value) or is_relative or isinstance(value, PurePath))


def _are_keywords(value: object) -> bool:
    return isinstance(value, Container) and "context" not in value


ASSET = of_type("an asset, or assets joined with `&` or `|`", BaseAsset)
ZONE = Shape("a zone's name or a pendulum time zone", _is_zone, 'name it, as in `timezone="Europe/Lisbon"`')
INTERVAL = Shape("a timedelta or a relativedelta", shapes.is_delta, "write `timedelta(hours=1)`")
RUN_IMMEDIATELY = Shape(
    "True, False or a timedelta", lambda value: JSON.fits(value) or shapes.is_delta(value)
)
EVENTS = shapes.collection_of(
    "a list of datetimes", of_type("", dt.datetime, help="write `pendulum.datetime(2025, 1, 1)`")
)
_KEYWORDS = Shape("a dict without the key `context`", _are_keywords).or_empty()
_CALLBACK_HELP = "write `AsyncCallback(function)` or `SyncCallback(function)`"
_MAPPER = NO_KNOWN_VALUE._replace(words="a partition mapper")

# Of the classes that the shim leaves symbolic: their parameters in order, and what each must be.
_SYMBOLIC_CLASSES: dict[str, dict[str, Shape]] = {
    "DeadlineAlert": {
        "reference": NO_KNOWN_VALUE._replace(words="a DeadlineReference"),
        "interval": Shape("a timedelta", _can_be_stored),
        "callback": NO_KNOWN_VALUE._replace(words="one of Airflow's callbacks", help=_CALLBACK_HELP),
        "name": of_type("text", str, int, float).or_none(),
    },
    "AsyncCallback": {
        "callback_callable": Shape("an `async def` function or its path", _is_awaitable, _CALLBACK_HELP),
        "kwargs": _KEYWORDS,
    },
    "SyncCallback": {
        "callback_callable": Shape(
            "a function or its path", lambda value: callable(value) or _is_path(value)
        ),
        "kwargs": _KEYWORDS,
        "executor": Shape("text", _can_be_stored),
    },
    "CronPartitionTimetable": {
        "cron": Shape("a cron expression", _is_cron),
        "timezone": ZONE,
        "run_offset": of_type("a whole number", int).or_none(),
        "run_immediately": RUN_IMMEDIATELY,
        "key_format": JSON._replace(words="text"),
    },
    "PartitionedAssetTimetable": {
        "assets": ASSET._replace(test=_is_asset_condition),
        "partition_mapper_config": Shape("a dict of partition mappers", _is_mapper_config).or_empty(),
        "default_partition_mapper": _MAPPER,
    },
}


_STRICTER_IN_SDK = {
    "assets": ASSET,
    "partition_mapper_config": Shape("a dict of partition mappers", _is_mapper_config),
}


def check_symbolic_call(path: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
    expected = _SYMBOLIC_CLASSES.get(path.rpartition(".")[2])
    if expected is None or not path.startswith(("airflow.sdk.", "airflow.timetables.")):
        return
    if path.startswith("airflow.sdk.") and "assets" in expected:
        expected = expected | _STRICTER_IN_SDK
    given = dict(zip(expected, args, strict=False)) | dict(kwargs)
    for name, shape in expected.items():
        if name in given:
            shapes.require(name, given[name], shape)
