"""The defaults that Airflow takes from its configuration, where the project pins a setting."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Container, Mapping
from typing import Any

from leoflow_artifact.airflow import settings as names
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source, assume, subjects_of
from leoflow_shim.symbolic.value import unknown

# These end up among a task's `args`, which never show a pin from a file.
_IN_ARGUMENTS = {
    names.SENSOR_TIMEOUT,
    *(names.TASK_SETTINGS[name] for name in ("weight_rule", "owner", "queue")),
    *(names.TASK_SETTINGS[name] for name in ("email_on_failure", "email_on_retry")),
}
_BOOLEANS = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}


def _boolean(text: str) -> bool:
    return _BOOLEANS[text.strip().lower()]


def _seconds(text: str) -> dt.timedelta | None:
    return dt.timedelta(seconds=int(text)) if text else None


def _zone(text: str) -> Any:
    import pendulum

    return pendulum.timezone(text)


_READERS: dict[str, Callable[[str], Any]] = {
    "scheduler.catchup_by_default": _boolean,
    "core.max_active_runs_per_dag": int,
    "core.max_active_tasks_per_dag": int,
    "core.max_consecutive_failed_dag_runs_per_dag": int,
    "dag_processor.disable_bundle_versioning": _boolean,
    "core.default_task_retries": int,
    "core.default_task_retry_delay": _seconds,
    "core.default_task_execution_timeout": _seconds,
    "email.default_email_on_failure": _boolean,
    "email.default_email_on_retry": _boolean,
    names.SENSOR_TIMEOUT: float,
    names.DEFERRABLE: _boolean,
    names.TIMEZONE: _zone,
    names.DATA_INTERVALS: _boolean,
}


def setting(name: str, default: Any = None) -> Any:
    """The pinned value, which is then recorded under `assumes`."""
    source = Source("config", name)
    if source.pin is None:
        return default
    text, from_file = source.pin
    if from_file and name in _IN_ARGUMENTS:
        assume(frozenset({source}), "a default")
        section, _, key = name.partition(".")
        return unknown(f"conf.get({section!r}, {key!r})", source)
    try:
        value = _READERS.get(name, str)(text)
    except (KeyError, ValueError):
        message = f"the pin of {source} isn't a value that can be used when compiling"
        session.stop(
            "runtime-shape", message, "correct the pin", cause=str(source), subjects=subjects_of([source])
        )
    assume(frozenset({source}), "a default")
    return value


def pinned_defaults(settings: Mapping[str, str], given: Container[str]) -> dict[str, Any]:
    """For the arguments that aren't given, the defaults that pins change."""
    defaults: dict[str, Any] = {}
    if not session.pins.get("config") and not session.pins.get("env"):
        return defaults
    for argument, name in settings.items():
        if argument not in given and (value := setting(name)) is not None:
            defaults[argument] = value
    return defaults


def default_timezone() -> Any:
    return setting(names.TIMEZONE, dt.UTC)
