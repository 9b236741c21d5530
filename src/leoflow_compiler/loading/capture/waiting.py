"""How a sensor waits, once its constructors and the catalog's defaults have had their say."""

from __future__ import annotations

import datetime as dt
import inspect
from collections.abc import Callable
from typing import Any

from leoflow_artifact.values import seconds_of
from leoflow_compiler.loading.outcome import Waiting
from leoflow_shim.api import base_arguments as base
from leoflow_shim.api.operator import BaseOperator
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.value import RuntimeValue


def capture_waiting(task: Any, kind: type[BaseOperator], setting: Callable[[str, object], Any]) -> Waiting:
    record, facts = task._leo, kind._leo_facts
    own = [one for one in kind.__mro__ if one.__module__ in session.module_names]
    # A mapped task's constructor hasn't run, and that of a class outside the catalog is a closed book.
    defaults_unknown = kind._leo_uncatalogued or (
        record.expansion and any("__init__" in vars(one) for one in own)
    )
    own_loop = any(_replaces_the_loop(vars(one).get("execute")) for one in own)

    def is_unknown(name: str) -> bool:
        given = record.given.get(name) is not None or name in record.assigned
        if own_loop or (not given and (defaults_unknown or may_expand(record, name))):
            return True
        if facts and name in facts.computes and name in facts.attributes:
            return not given and any(record.passed.get(one) is not None for one in _sources(facts, name))
        return isinstance(vars(task).get(name), RuntimeValue)

    def number(name: str) -> float | None:
        if is_unknown(name):
            return None
        value = setting(name, None)
        if value is None:
            value = base.SENSOR_DEFAULTS[name]
        if isinstance(value, RuntimeValue):
            return None
        if isinstance(value, dt.timedelta):
            return seconds_of(value)
        return value if isinstance(value, int | float) and 0 <= value < 2**53 else None

    return Waiting(
        timeout=number("timeout"),
        poke_interval=number("poke_interval"),
        may_back_off=number("exponential_backoff") != 0,
        soft_fail=bool(number("soft_fail") or number("never_fail")),
        mode_known=not is_unknown("mode"),
        poke_only=bool(getattr(kind, "_leo_poke_only", False)),
        from_default_args=frozenset(record.from_defaults),
    )


def _sources(facts: Any, name: str) -> list[str]:
    """The arguments that can stand in for a setting. Deferring leaves the defaults of the rest alone."""
    return [one for one in facts.attributes[name].parameters if one != "deferrable"]


def _replaces_the_loop(execute: object) -> bool:
    return inspect.isfunction(execute) and "execute" not in execute.__code__.co_names


def may_expand(record: Any, name: str) -> bool:
    """What a `@task.sensor` is mapped over goes to its function."""
    expansion = None if record.decorator else record.expansion
    if expansion is None:
        return False
    if expansion.kind == "expand":
        return name in expansion.over
    over = expansion.over
    return type(over) not in (list, tuple) or any(type(one) is not dict or name in one for one in over)
