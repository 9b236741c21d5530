"""What a real operator has of an argument that the file changed after the call."""

from __future__ import annotations

import copy
from typing import Any

# Airflow's own record of the call holds every argument, whatever the operator keeps.
_BOOKKEEPING = "_BaseOperator__init_kwargs"


class ArgumentSnapshot:
    """A value as it was at one moment, with the lists, dicts and sets in it at any depth."""

    def __init__(self, value: Any, outer: frozenset[int] = frozenset()) -> None:
        self.value = value
        self._copy = value
        self._items: list[tuple[Any, ArgumentSnapshot]] = []
        if id(value) in outer or type(value) not in (list, dict, set, tuple):
            return
        self._copy = copy.copy(value)
        if type(value) is not set:
            inner = outer | {id(value)}
            pairs = value.items() if type(value) is dict else enumerate(value)
            self._items = [(key, ArgumentSnapshot(item, inner)) for key, item in pairs]

    def restored(self, shared: frozenset[int] = frozenset()) -> Any:
        """The value as it was, except for the `shared` collections, which are as they are now."""
        if id(self.value) in shared:
            return self.value
        if not self._items:
            return self._copy
        items = {key: item.restored(shared) for key, item in self._items}
        return items if type(self.value) is dict else type(self.value)(items.values())


def collections_held_by(task: object) -> frozenset[int]:
    """The ids of the collections in an operator's attributes, at any depth."""
    found: set[int] = set()
    pending = [value for name, value in vars(task).items() if name != _BOOKKEEPING]
    while pending:
        value = pending.pop()
        if isinstance(value, list | dict | set | tuple) and id(value) not in found:
            found.add(id(value))
            pending += value.values() if isinstance(value, dict) else value
    return frozenset(found)
