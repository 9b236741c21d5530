"""Loops over sets, whose order changes from one Python process to the next."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from leoflow_shim.runtime.value import current
from leoflow_shim.session import Place, session


@dataclass
class SetOrder:
    """The compiler evaluates a file again with the order reversed, to learn whether it matters."""

    reverse: bool = False
    places: list[Place] = field(default_factory=list)


set_order = SetOrder()


def ordered(iterable: Any) -> Any:
    if type(iterable) not in (set, frozenset):
        return current(iterable)
    if len(iterable) < 2 or all(type(item) in (int, float, bool) for item in iterable):
        return iterable
    if (place := session.here()) not in set_order.places:
        set_order.places.append(place)
    return list(iterable)[:: -1 if set_order.reverse else 1]
