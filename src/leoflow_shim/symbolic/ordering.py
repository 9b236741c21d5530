"""Sets and folder listings, whose order changes from one process or disk to the next.

The compiler loads the file again with them in other orders, to learn whether that matters.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import current

Item = TypeVar("Item")
# Any other arrangement is a rotation by that many places.
REVERSED = -1
_DEEPEST = 20


@dataclass
class Order:
    arrangement: int = 0
    # Where an order was used, and whether it was that of "a set" or of "a folder".
    places: dict[Place, str] = field(default_factory=dict)
    longest: int = 0


order = Order()


def _rearranged(items: list[Item]) -> list[Item]:
    if order.arrangement == REVERSED or not items:
        return items[::-1]
    cut = order.arrangement % len(items)
    return items[cut:] + items[:cut]


def arranged(items: list[Item], what: str) -> list[Item]:
    if len(items) > 1:
        order.places.setdefault(session.here(), what)
        order.longest = max(order.longest, len(items))
    return _rearranged(items)


def is_unordered(value: object) -> bool:
    """Numbers hash alike in every process."""
    if not issubclass(type(value), set | frozenset) or isinstance(value, _Rearranged):
        return False
    items: Any = value
    return len(items) > 1 and not all(type(item) in (int, float, bool) for item in items)


def ordered(iterable: Any) -> Any:
    """What a loop goes over."""
    iterable = current(iterable)
    if is_unordered(iterable):
        return arranged(list(iterable), "a set")
    return iterable


class _Rearranged(set[Any]):
    """A copy of a set that gives its items, and its text, in another order."""

    def __iter__(self) -> Iterator[Any]:
        return iter(_rearranged(list(super().__iter__())))

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}"


def with_sets_arranged(value: Any, depth: int = 0) -> Any:
    """For code that may see the order of the sets in a value, at any depth, and changes none of them."""
    if is_unordered(value):
        arranged(list(value), "a set")
        if order.arrangement:
            return _Rearranged(value)
        return value
    if depth > _DEEPEST or type(value) not in (list, tuple, dict):
        return value
    before: Iterable[object] = value
    if type(value) is dict:
        before = value.values()
    after = [with_sets_arranged(item, depth + 1) for item in before]
    if all(old is new for old, new in zip(before, after, strict=True)):
        return value
    if type(value) is dict:
        return dict(zip(value, after, strict=True))
    return type(value)(after)
