"""Objects that became run-time values after they were made, and the search for run-time values."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from leoflow_shim.symbolic.state import CONTAINERS, Symbolic

# By identity: objects that have become run-time values, since a call changed them or may have. The entry
# keeps each alive.
tainted: dict[int, tuple[object, Symbolic]] = {}


def current(value: Any) -> Any:
    """The value, or the run-time value that it has become."""
    if tainted and id(value) in tainted:
        _, became = tainted[id(value)]
        return became
    return value


def is_changed_collection(value: object) -> bool:
    """Whatever a call did to its items, it is still that collection."""
    return any(became is value and isinstance(was, CONTAINERS) for was, became in tainted.values())


def holds(value: object, kinds: Any, depth: int = 50) -> bool:
    """Whether the value is, or has among its items at any depth, an instance of these classes."""
    if isinstance(current(value), kinds):
        return True
    if not isinstance(value, CONTAINERS) or not depth:
        return False
    items: Iterable[object] = value
    if isinstance(value, dict):
        items = [*value, *value.values()]
    for item in items:
        if type(item) is not str and holds(item, kinds, depth - 1):
            return True
    return False


def holds_runtime(value: object) -> bool:
    return holds(value, Symbolic)
