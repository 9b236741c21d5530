"""Lists, dicts and sets that a file may change after it has handed them to Airflow."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterator
from typing import Any

from leoflow_shim.api.wiring import Wirable
from leoflow_shim.core.facts import Keeping
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.value import RuntimeValue

_COLLECTIONS = (list, dict, set, deque, bytearray)


def is_collection(value: object) -> bool:
    # By `type`, since a run-time value doesn't answer `isinstance`.
    return issubclass(type(value), _COLLECTIONS)


def kept(value: Any, how: Keeping | None) -> Any:
    """The argument, or the copy of it that a constructor makes."""
    if how == "deepcopy":
        return deep_copy(value)
    value = current(value)
    if is_collection(value) and (how == "copy" or (how == "nonempty" and not value)):
        return copy.copy(value)
    return value


def deep_copy(value: Any) -> Any:
    """Only the collections are copied: tasks, functions and run-time values stay the same ones."""
    return _deep_copy(value, {})


def _deep_copy(value: Any, copies: dict[int, Any]) -> Any:
    value = current(value)
    if type(value) is tuple:
        return tuple(_deep_copy(item, copies) for item in value)
    if not is_collection(value):
        return value
    if id(value) not in copies:
        copies[id(value)] = made = copy.copy(value)
        if isinstance(value, dict):
            for key, item in value.items():
                made[key] = _deep_copy(item, copies)
        elif isinstance(value, list):
            made[:] = [_deep_copy(item, copies) for item in value]
    return copies[id(value)]


def parts_of(value: Any) -> Iterator[Any]:
    """The value and everything in it, at any depth. Each collection is opened once."""
    opened: set[int] = set()
    pending = [value]
    while pending:
        part = current(pending.pop())
        yield part
        if id(part) not in opened and (items := _items(part)):
            opened.add(id(part))
            pending += items


def _items(value: Any) -> list[Any]:
    kind = type(value)
    if issubclass(kind, dict):
        return [*value.keys(), *value.values()]
    if issubclass(kind, (*_COLLECTIONS, tuple)):
        return list(value)
    if kind.__module__ in session.module_names and not issubclass(kind, Wirable | RuntimeValue):
        return list(getattr(value, "__dict__", {}).values())
    return []


class Snapshot:
    """What a value held at one moment, at any depth."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self._parts = [(part, len(_items(part))) for part in parts_of(value)]

    def changed(self) -> bool:
        now = Snapshot(self.value)._parts
        if len(now) != len(self._parts):
            return True
        for (part, size), (old_part, old_size) in zip(now, self._parts, strict=True):
            if size != old_size or not _is_same(part, old_part):
                return True
        return False


def have_same_contents(first: Any, second: Any) -> bool:
    """Whether one value is a deep copy of the other. Unlike `==`, this never needs a run-time value."""
    first, second = current(first), current(second)
    if _is_same(first, second):
        return True
    if type(first) is not type(second) or not (is_collection(first) or type(first) is tuple):
        return False
    items, others = _items(first), _items(second)
    return len(items) == len(others) and all(map(have_same_contents, items, others))


def _is_same(first: Any, second: Any) -> bool:
    if type(first) in (str, int, float) and type(first) is type(second):
        return first is second or bool(first == second)
    return first is second
