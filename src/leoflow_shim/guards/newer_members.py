"""On Airflow 2, keeps the project's code from the members that the shim has only for Airflow 3."""

from __future__ import annotations

from typing import Any

from leoflow_shim.api.airflow2_checks import MOVE_ON
from leoflow_shim.core import airflow_names
from leoflow_shim.core.session import session

# What the project's code has set itself, by the object's id and the name. An entry keeps its object alive.
_assigned: dict[tuple[int, str], object] = {}


def assigning(owner: Any, name: str) -> Any:
    if session.airflow2_rules:
        _assigned[id(owner), name] = owner
    return owner


def reading(owner: Any, name: str) -> Any:
    if is_missing(owner, name):
        message = f"in Airflow 2 this {_noun(owner)} has no attribute `{name}`"
        session.fail(AttributeError, "load-error", message, MOVE_ON)
    return owner


def is_missing(owner: object, name: str) -> bool:
    if not session.airflow2_rules or name not in airflow_names.NEW_MEMBERS or (id(owner), name) in _assigned:
        return False
    for kind in _class_of(owner).__mro__:
        if kind.__module__.startswith("leoflow_shim.api."):
            if airflow_names.is_listed(kind.__name__):
                return airflow_names.is_new(kind.__name__, name)
        elif _may_define(kind, name):
            return False
    return False


def _may_define(kind: type, name: str) -> bool:
    """For the project's class, or a provider's."""
    if name in vars(kind) or "_leo_uncatalogued" in vars(kind):
        return True
    facts = vars(kind).get("_leo_facts")
    return facts is not None and (name in facts.attributes or name in facts.parameters)


def _class_of(owner: Any) -> type:
    return owner if issubclass(type(owner), type) else type(owner)


def _noun(owner: object) -> str:
    return _class_of(owner).__name__.replace("Asset", "Dataset")
