"""Airflow 2.11's own signatures and checks, for a project that says `airflow_version: 2`."""

from __future__ import annotations

import datetime as dt
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, cast

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2 import differences
from leoflow_artifact.airflow.context_keys import CONTEXT_KEYS
from leoflow_artifact.airflow.cron_presets import CRON_PRESETS
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue

Function = TypeVar("Function", bound=Callable[..., Any])
MOVE_ON = "remove it, or drop `airflow_version: 2` from leoflow.yaml if the project runs on Airflow 3"


def signature(name: str, leading: int) -> Callable[[Function], Function]:
    """Gives a function Airflow 2's signature. The first `leading` arguments, `self` included, are alike."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if session.airflow_version != 2:
                return function(*args, **kwargs)
            refuse_new_arguments(name, kwargs)
            if name in differences.POSITIONS:
                kwargs = airflow2.by_keyword(name, args[leading:], kwargs)
                args = args[:leading]
            check_types(name, kwargs)
            return function(*args, **kwargs)

        return cast(Function, call)

    return decorate


def refuse_new_arguments(name: str, given: Iterable[str]) -> None:
    for argument in given if session.airflow2_rules else ():
        if argument in differences.NEW_ARGUMENTS.get(name, ()):
            message = f"Airflow 2 has no argument `{argument}`"
            session.reject(TypeError, "unknown-argument", message, MOVE_ON, argument=argument)


def refuse_new_method(name: str) -> None:
    if session.airflow2_rules:
        session.fail(AttributeError, "load-error", f"Airflow 2 has no `{name}`", MOVE_ON)


def check_types(name: str, given: Mapping[str, Any]) -> None:
    if not session.airflow2_rules:
        return
    for argument, wanted in differences.TYPES.get(name, {}).items():
        value = given.get(argument)
        if value is None or isinstance(value, wanted | RuntimeValue):
            continue
        # Airflow puts a list in the place of empty tags.
        if argument != "tags" or value:
            message = f"in Airflow 2 `{argument}` must be a {wanted.__name__}, not {type(value).__name__}"
            _reject(argument, message, "convert the value")


def _reject(argument: str, message: str, help: str) -> None:
    session.reject(ValueError, "invalid-argument", message, help, argument=argument)


def check_dag(given: Mapping[str, Any], has_start: bool) -> None:
    """`given` are the arguments as written."""
    for name, choices in differences.DAG_CHOICES.items():
        value = given.get(name, choices[0])
        if not isinstance(value, RuntimeValue) and value not in choices:
            _reject(name, f"`{name}` can't be {text_of(value)}", f"use one of {', '.join(choices)}")
    schedules = [name for name in differences.SCHEDULE_ARGUMENTS if _is_set(given.get(name))]
    if len(schedules) > 1:
        _reject(schedules[1], f"`{schedules[0]}` and `{schedules[1]}` exclude each other", "keep `schedule`")
    if schedules and not has_start:
        _reject(schedules[0], "in Airflow 2 a DAG with a schedule needs a start date", "add `start_date=`")


def _is_set(value: object) -> bool:
    from leoflow_shim.api.params import NOTSET

    # Such as a timetable of the project's own.
    if isinstance(value, RuntimeValue) and value._leo.instance:
        return True
    return value is not NOTSET and bool(value)


def check_new_interval(schedule: object, interval: object) -> None:
    """Airflow keeps the timetable that it built, and refuses a `schedule_interval` that doesn't match it."""
    if isinstance(interval, RuntimeValue) or not isinstance(schedule, str | dt.timedelta | None):
        return
    if _without_preset(interval) == _without_preset(schedule):
        return
    message = "a DAG's schedule can't be changed once it is built"
    _reject("schedule_interval", message, "give it as `DAG(schedule=...)`")


def _without_preset(schedule: object) -> object:
    return CRON_PRESETS.get(schedule, schedule) if isinstance(schedule, str) else schedule


def check_trigger_rule(value: object) -> None:
    if session.airflow2_rules and isinstance(value, str) and value in differences.NEW_TRIGGER_RULES:
        message = f"Airflow 2 has no trigger rule `{value}`"
        session.reject(ValueError, "invalid-trigger-rule", message, MOVE_ON, argument="trigger_rule")


def check_mapped(arguments: Mapping[str, Any]) -> None:
    """`arguments` include those from `default_args`."""
    sla = arguments.get("sla")
    if session.airflow2_rules and sla is not None and not isinstance(sla, RuntimeValue):
        _reject("sla", "in Airflow 2 a mapped task can't have an SLA", "give this task `sla=None`")


def check_uri(uri: object) -> None:
    if isinstance(uri, RuntimeValue):
        return
    if not (isinstance(uri, str) and uri.strip() and uri.isascii() and len(uri) <= differences.MAX_URI):
        help = f"use ASCII text of 1 to {differences.MAX_URI} characters"
        _reject("uri", f"{text_of(uri)} can't be a dataset's URI", help)


def context_keys() -> frozenset[str]:
    """The names that a task's function gets from the context."""
    return differences.CONTEXT_KEYS if session.airflow_version == 2 else CONTEXT_KEYS
