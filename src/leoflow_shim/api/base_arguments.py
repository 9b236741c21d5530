"""The arguments that every operator and every sensor takes: their defaults, conversions and checks."""

from __future__ import annotations

import datetime as dt
from collections.abc import Collection
from typing import Any

from leoflow_artifact.airflow.argument_groups import (
    DOCS,
    LISTS,
    SETUP_FLAGS,
    TASK_FIELDS,
)
from leoflow_shim.api import legacy
from leoflow_shim.api.dates import in_utc
from leoflow_shim.api.params import ParamsDict
from leoflow_shim.api.task import TriggerRule
from leoflow_shim.api.validation import shapes, task_fields
from leoflow_shim.core.facts import Keeping
from leoflow_shim.core.rule_ids import RuleId
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean
from leoflow_shim.symbolic.concrete import need, plain_text
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue

# What BaseOperator keeps of the other arguments that may be collections.
KEEPS: dict[str, Keeping] = {"executor_config": "nonempty", "resources": "copy"}
# What a task holds that is set in place, and never becomes one of its `args`.
TASK_STATE = frozenset({*SETUP_FLAGS, "returns_dag_result", "dag", "task_group"})

# By name: the default, and the type that Airflow insists on.
_BASE: dict[str, tuple[Any, Any]] = {
    "owner": ("airflow", object),
    "email": (None, (str, list, tuple)),
    "retries": (0, int),
    "retry_delay": (dt.timedelta(minutes=5), dt.timedelta),
    "retry_exponential_backoff": (0, (int, float)),
    "execution_timeout": (None, dt.timedelta),
    "priority_weight": (1, int),
    "weight_rule": ("downstream", object),
    "queue": ("default", str),
    "pool": ("default_pool", str),
    "pool_slots": (1, int),
    "trigger_rule": (TriggerRule.ALL_SUCCESS, str),
    **dict.fromkeys(
        ["email_on_retry", "email_on_failure", "do_xcom_push", "allow_nested_operators"], (True, bool)
    ),
    **dict.fromkeys(
        ["depends_on_past", "ignore_first_depends_on_past", "wait_for_downstream"], (False, bool)
    ),
    **dict.fromkeys(["wait_for_past_depends_before_skipping", "multiple_outputs"], (False, bool)),
    **dict.fromkeys(["max_active_tis_per_dag", "max_active_tis_per_dagrun"], (None, int)),
    **dict.fromkeys(
        [*DOCS, "run_as_user", "map_index_template", "executor", "task_display_name"],
        (None, str),
    ),
    **dict.fromkeys(
        [*LISTS, "max_retry_delay", "retry_policy", "start_date", "end_date", "sla"], (None, object)
    ),
    **dict.fromkeys(
        ["pre_execute", "post_execute", "resources", "executor_config", "logger_name"], (None, object)
    ),
    "render_template_as_native_obj": (None, object),
}
BASE_DEFAULTS = {name: default for name, (default, _) in _BASE.items()}
SENSOR_DEFAULTS: dict[str, Any] = {
    "poke_interval": 60,
    "timeout": 7 * 24 * 3600,
    "soft_fail": False,
    "mode": "poke",
    "exponential_backoff": False,
    "max_wait": None,
    "silent_fail": False,
    "never_fail": False,
}


def reject(name: str, message: str, help: str, rule: RuleId = "invalid-argument") -> None:
    session.reject(ValueError, rule, message, help, argument=name)


def converted(name: str, value: Any) -> Any:
    """The value that Airflow ends up with when this attribute is set."""
    if name in TASK_FIELDS:
        value = need(value, f"`{name}`")
    if not task_fields.is_taken(name, value):
        return BASE_DEFAULTS.get(name)
    if name == "pool" and isinstance(value, str):
        return plain_text(value)
    if name == "params":
        return value if isinstance(value, ParamsDict) else ParamsDict(value)
    if name == "retries":
        return _retries(value)
    if name in ("retry_delay", "max_retry_delay") and type(value) in (int, float, bool):
        return dt.timedelta(seconds=value)
    if name == "trigger_rule":
        return _trigger_rule(value)
    return value


def initial(name: str, value: Any) -> Any:
    """The same, for an argument of the constructor, which Airflow checks more closely."""
    value = converted(name, value)
    task_fields.check_argument(name, value)
    if name in LISTS:
        return as_collection(value)
    if name in ("start_date", "end_date"):
        return in_utc(value, name)
    if value is None or (name == "task_display_name" and shapes.is_empty(value)):
        return (
            {}
            if name == "executor_config"
            else BASE_DEFAULTS[name]
            if name in ("pool", "pool_slots")
            else None
        )
    if not isinstance(value, (_BASE[name][1], RuntimeValue)):
        wanted = _BASE[name][1] if isinstance(_BASE[name][1], tuple) else (_BASE[name][1],)
        message = f"`{name}` must be of type {wanted[0].__name__}, not {type(value).__name__}"
        reject(
            name,
            message,
            "write `timedelta(seconds=...)`" if wanted[0] is dt.timedelta else "convert the value",
        )
        return BASE_DEFAULTS[name]
    if name == "pool_slots" and isinstance(value, int) and value < 1:
        reject(name, "a task takes at least one pool slot", "use `pool_slots=1`")
    return value


def assigned(name: str, value: Any) -> Any:
    """The value of an attribute that is set after the task is built. The artifact's own fields have types."""
    if name in ("pool", "pool_slots", "execution_timeout"):
        return initial(name, value)
    return converted(name, value)


def for_instances(name: str, value: Any) -> Any:
    """An argument of `partial`. Airflow checks most of these only when it builds an instance."""
    if name in (*TASK_FIELDS, *LISTS, "start_date", "end_date", "max_retry_delay"):
        return initial(name, value)
    if problem := task_fields.instance_problem(name, value, _BASE[name][1]):
        message = f"{problem}, so each instance of this task would fail"
        session.warn("breaks-when-run", message, "correct the value", argument=name)
    return value


def as_collection(value: Any) -> list[Any]:
    if isinstance(value, RuntimeValue):
        return [value]
    return [] if not value else list(value) if isinstance(value, Collection) else [value]


def _retries(value: Any) -> int:
    try:
        return 0 if value is None else int(value)
    except (TypeError, ValueError):
        reject("retries", f"`retries` must be a whole number, not {text_of(value)}", "write `retries=3`")
        return 0


def _trigger_rule(value: Any) -> TriggerRule:
    value = legacy.trigger_rule(value)
    rules = [rule.value for rule in TriggerRule]
    if value in rules:
        return TriggerRule(value)
    help = did_you_mean(str(value).lower(), rules, f"use one of {', '.join(rules)}", in_code=True)
    reject("trigger_rule", f"{text_of(value)} is not a trigger rule", help, "invalid-trigger-rule")
    return TriggerRule.ALL_SUCCESS


def sensor_mode(value: Any, *, poke_only: bool = False) -> str:
    value = need(value, "a sensor's `mode`")
    if value == "poke" or (value == "reschedule" and not poke_only):
        return str.__str__(value)
    if value == "reschedule":
        reject(
            "mode",
            "this sensor keeps state between pokes, so it can't be rescheduled",
            "drop `mode=`",
            "invalid-mode",
        )
    else:
        help = did_you_mean(
            str(value).lower(), ["poke", "reschedule"], 'use "poke" or "reschedule"', in_code=True
        )
        reject("mode", f"{text_of(value)} is not a sensor mode", help, "invalid-mode")
    return "poke"


def sensor_seconds(name: str, value: Any) -> Any:
    if isinstance(value, dt.timedelta):
        value = value.total_seconds()
    if isinstance(value, RuntimeValue):
        return value
    if not isinstance(value, int | float) or value < 0:
        reject(
            name,
            f"`{name}` can't be {text_of(value)}",
            "give a number of seconds or a timedelta, not negative",
        )
        value = SENSOR_DEFAULTS[name] or 0
    return float(value)
