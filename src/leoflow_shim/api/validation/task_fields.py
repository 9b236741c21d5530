"""A task's fields: what Airflow checks as they are set, and what must survive being stored and read back."""

from __future__ import annotations

import datetime as dt
import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from leoflow_artifact.airflow.airflow2.table import POD_RESOURCES
from leoflow_artifact.airflow.argument_groups import CALLBACKS, PLACEMENT
from leoflow_shim.api.assets import BaseAsset
from leoflow_shim.api.validation import shapes
from leoflow_shim.api.validation.dag_fields import warn_of_uncallable
from leoflow_shim.api.validation.shapes import DURATION, TEXT, Shape, of_type
from leoflow_shim.api.wiring import Wirable
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.state import CONTAINERS

_RESOURCES = ("cpus", "ram", "disk", "gpus")
_HOOKS = ("pre_execute", "post_execute")
_WEIGHT_RULES = ("downstream", "upstream", "absolute")
_AMOUNT = Shape("", lambda value: isinstance(value, int | float) and value >= 0).or_none()


def _are_resources(value: object) -> bool:
    if not isinstance(value, Mapping):
        return False
    # `leoflow fix` translates a pod's, and can rewrite only a file that compiles.
    if session.is_migrating and any(isinstance(name, str) and name in POD_RESOURCES for name in value):
        return True
    names = Shape("", lambda name: name in _RESOURCES)
    return all(map(names.fits, value)) and all(map(_AMOUNT.fits, value.values()))


def _is_weight_rule(value: object) -> bool:
    # A dotted path names a strategy that a plugin may register.
    if isinstance(value, str):
        return value in _WEIGHT_RULES or "." in value
    # So may an instance of the project's class, and an empty list isn't stored.
    return type(value).__module__ in session.module_names or value == []


def _is_stored_as_text(value: object) -> bool:
    """Airflow stores the text of any object for which it has no other encoding."""
    return not isinstance(value, (*CONTAINERS, int, float, dt.datetime, dt.timedelta, BaseAsset))


def _is_wait(value: object) -> bool:
    return isinstance(value, dt.timedelta) or _AMOUNT.fits(value)


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return isinstance(value, dt.timedelta)
    return True


_WHEN_SET = {
    "max_retry_delay": DURATION.or_none(),
    "retry_delay": DURATION.or_none(),
    "resources": Shape(
        f"a dict of amounts of {', '.join(_RESOURCES)}",
        _are_resources,
        "a container's requests belong in `container_resources` or `executor_config`",
    ).or_none(),
}
_WHEN_SET["task_group"] = of_type("a group", Wirable).or_none()
_WHEN_BUILT = {
    "priority_weight": Shape("a whole number", lambda value: value is not None),
    "pool_slots": Shape("a whole number", lambda value: value is not None),
    "max_wait": Shape("a timedelta or a number of seconds", _is_wait, DURATION.help),
}
_FUNCTION = Shape("a function", lambda value: not isinstance(value, Mapping | BaseAsset))
_DATE = of_type("a datetime", dt.datetime, dt.timedelta, int, float).or_none()
_LIST = of_type("a list", Iterable).or_empty()
_INLETS = Shape("a list", lambda value: not isinstance(value, int | float)).or_empty()
_WHEN_STORED = {
    "owner": Shape("text", _is_stored_as_text, 'name several owners as in "stock, sales"').or_empty(),
    "weight_rule": Shape(f"one of {', '.join(_WEIGHT_RULES)}", _is_weight_rule).or_none(),
    "pre_execute": _FUNCTION,
    "post_execute": _FUNCTION,
    "execution_timeout": DURATION.or_none(),
    "retry_exponential_backoff": Shape("a number", _is_number).or_none(),
    "start_date": _DATE,
    "end_date": _DATE,
    # The constructor makes lists of these, and an assignment doesn't.
    "inlets": Shape(
        "a list", lambda value: not isinstance(value, int | float | dict | dt.timedelta)
    ).or_empty(),
    "outlets": Shape("a list", lambda value: _LIST.test(value) and not isinstance(value, dict)).or_empty(),
}
# Airflow doesn't convert these for a mapped task.
_WHEN_MAPPED_IS_STORED = {
    "start_date": _DATE,
    "end_date": _DATE,
    "resources": of_type("a dict", Mapping, dt.timedelta).or_none(),
    "inlets": _INLETS,
    "outlets": _LIST,
    "retry_delay": DURATION.or_none(),
    "max_retry_delay": DURATION.or_none(),
}


def is_taken(name: str, value: object) -> bool:
    """Checks a value that the file gives to the constructor or assigns."""
    return name not in _WHEN_SET or shapes.require(name, value, _WHEN_SET[name])


def check_argument(name: str, value: object) -> None:
    """What only the constructor checks."""
    if name in CALLBACKS:
        warn_of_uncallable(name, value)
    elif name in ("inlets", "outlets"):
        shapes.warn_of_split_text(name, value)
    elif name in _WHEN_BUILT:
        shapes.require(name, value, _WHEN_BUILT[name])


def instance_problem(name: str, value: object, kinds: Any) -> str | None:
    if value is None or not shapes.is_known(value):
        return None
    if not isinstance(value, kinds):
        return f"`{name}` can't be a {type(value).__name__}"
    if name in ("resources", "weight_rule"):
        shape = (_WHEN_SET | _WHEN_STORED)[name]
        if not shape.fits(value):
            return f"`{name}` must be {shape.words}"
    return None


def lineage(operand: Any, sign: str) -> list[Any]:
    """The inlets or outlets that `task < operand` or `task > operand` adds."""
    items = [operand]
    if shapes.is_known(operand) and isinstance(operand, Iterable) and not isinstance(operand, Wirable):
        items = list(operand)
    for item in items:
        is_attrs = not shapes.is_known(item) or hasattr(type(item), "__attrs_attrs__")
        if not is_attrs and not isinstance(item, BaseAsset):
            message = f"`{sign}` links a task to an asset, and this is a {type(item).__name__}"
            session.fail(TypeError, "invalid-wiring", message, f"to order tasks, write `{sign * 2}`")
    return items


def check_stored(task: Any, base_arguments: Iterable[str], is_mapped: bool) -> None:
    record = task._leo
    if is_mapped:
        expected, values = _WHEN_MAPPED_IS_STORED, record.given
    else:
        # The hooks aren't attributes under their own names, so assigning them does nothing.
        hooks = {name: record.given.get(name) for name in _HOOKS if name not in record.assigned_at}
        expected, values = _WHEN_STORED, vars(task) | dict.fromkeys(_HOOKS) | hooks
        if "default_args" in task.dag.default_args:
            message = "`default_args` has a key `default_args`, which Airflow then passes twice"
            session.error("invalid-argument", message, "merge the two dicts", task.dag._leo_place)
    for name, shape in expected.items():
        place = record.assigned_at.get(name, task._leo_place)
        shapes.require_to_store(name, values.get(name), shape, place)
    _check_links(task)
    if shapes.is_known(task.template_fields):
        _check_template_fields(task, {*base_arguments, *PLACEMENT} - {"email"})


def _check_links(task: Any) -> None:
    links = inspect.getattr_static(task, "operator_extra_links", ())
    if type(links) not in (list, tuple) or session.airflow_version == 2:
        return
    for link in links:
        # On a class, the inherited `xcom_key` is a property and not text.
        if (
            shapes.is_known(link)
            and isinstance(link, type)
            and not any("xcom_key" in vars(one) for one in link.__mro__)
        ):
            message = f"Airflow can't store this DAG: `operator_extra_links` holds the class {link.__name__}"
            session.error("invalid-argument", message, f"write `{link.__name__}()`", task._leo_place)


def _check_template_fields(task: Any, forbidden: set[str]) -> None:
    for field in task.template_fields:
        if TEXT.test(field) and field in forbidden:
            message = f"Airflow can't store this DAG: BaseOperator's `{field}` can't be templated"
            session.error("invalid-argument", message, "take it out of `template_fields`", task._leo_place)
