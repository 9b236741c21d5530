"""Task fields that Airflow doesn't check when they are assigned, or given to a mapped task.

It loads and stores a value that it can't use. The artifact's field has a type, so it keeps its default, and
the value goes among the task's attributes.
"""

from __future__ import annotations

from typing import Any

from leoflow_artifact.airflow.airflow2 import table
from leoflow_shim.api.task import Record, TriggerRule
from leoflow_shim.api.validation.shapes import TEXT, Shape, of_type
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.text import text_of

IN_PARTIAL = ("pool", "trigger_rule", "execution_timeout")
WHEN_ASSIGNED = (*IN_PARTIAL, "pool_slots")
WHEN_ASSIGNED_TO_MAPPED = (*WHEN_ASSIGNED, "retries")

_RULES = [rule.value for rule in TriggerRule]
_USABLE = {
    "pool": TEXT.or_none(),
    "pool_slots": Shape("a whole number from 1", lambda value: isinstance(value, int) and value >= 1),
    "retries": of_type("a whole number", int).or_none(),
    "trigger_rule": Shape("a trigger rule", lambda value: value in (*_RULES, *table.TRIGGER_RULES)),
    # Any other kind of value can't be stored, which is an error.
    "execution_timeout": Shape(
        "a timedelta",
        lambda value: not isinstance(value, int | float | dict),
        "write `timedelta(seconds=...)`",
    ),
}


def in_decorator(arguments: dict[str, Any]) -> tuple[str, ...]:
    """For a mapped `@task`, Airflow checks the types of all but the timeout."""
    rule = arguments.get("trigger_rule")
    if rule is None or type(rule) is str:
        return ("trigger_rule", "execution_timeout")
    return ("execution_timeout",)


def set_aside(record: Record, name: str, value: Any) -> bool:
    """Warns of a value that Airflow can't use and notes it. Returns whether this is one."""
    record.unusable.pop(name, None)
    value = need(value, f"`{name}`")
    shape = _USABLE[name]
    if shape.fits(value):
        return False
    help = shape.help
    if name == "trigger_rule":
        help = did_you_mean(str(value).lower(), _RULES, f"use one of {', '.join(_RULES)}", in_code=True)
    message = (
        f"`{name}` must be {shape.words}, not {text_of(value)}; Airflow loads the task but can't use that"
    )
    session.warn("breaks-when-run", message, help, argument=name)
    record.unusable[name] = value
    return True
