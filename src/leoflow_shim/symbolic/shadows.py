"""Works out a run-time value's shadow: what it would be under the pins. Only `need` reveals one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from leoflow_shim.symbolic.assumptions import (
    Source,
)
from leoflow_shim.symbolic.changed import current, holds
from leoflow_shim.symbolic.readings import collecting
from leoflow_shim.symbolic.state import CONTAINERS, UNKNOWN, Opaque, Symbolic, ValueState


class Shadowing:
    """Swaps run-time values for their shadows, and gathers what those depend on."""

    def __init__(self) -> None:
        self.sources: frozenset[Source] = frozenset()
        self.known = True
        self.failure: Exception | None = None
        self.inside: tuple[Any, ...] = ()
        self.made_from: list[object] = []

    @property
    def is_knowable(self) -> bool:
        return self.known and all(source.assumable for source in self.sources)

    def _unwrapped(self, value: object) -> object:
        """The shadow at the end of a chain of run-time values."""
        value = current(value)
        while isinstance(value, Symbolic):
            state = value._leo
            self.sources |= state.sources
            self.failure = self.failure or state.failure
            self.known = self.known and state.shadow is not UNKNOWN
            self.inside += state.inside
            value = current(state.shadow)
            if isinstance(value, Symbolic) and value._leo is state:
                # An object that became a run-time value may be its own shadow.
                value = state.shadow
        return value

    def of(self, value: Any, deep: bool) -> Any:
        if type(value) is not str:
            self.made_from.append(value)
        value = self._unwrapped(value)
        if isinstance(value, slice):
            return slice(self.of(value.start, deep), self.of(value.stop, deep), self.of(value.step, deep))
        if not (deep and isinstance(value, CONTAINERS) and holds(value, Symbolic)):
            return value
        if isinstance(value, dict):
            return {self.of(key, deep): self.of(item, deep) for key, item in value.items()}
        plain = next(kind for kind in CONTAINERS if isinstance(value, kind))
        return plain([self.of(item, deep) for item in value])

    def state(self, text: str, compute: Callable[[], object]) -> ValueState:
        shadow = UNKNOWN
        made_from = tuple(self.made_from)
        if self.known:
            with collecting(for_shadow=True) as read:
                try:
                    shadow = self.of(compute(), deep=False)
                except Opaque as opaque:
                    self.sources |= opaque.sources
                except Exception as error:
                    self.failure = error
            self.sources |= read
        by_identity = {id(result): result for result in self.inside}
        inside = tuple(by_identity.values())
        if not self.known:
            shadow = UNKNOWN
        return ValueState(text, self.sources, shadow, self.failure, inside=inside, made_from=made_from)


def is_knowable(value: object) -> bool:
    """Whether `need` would give a value."""
    shadowing = Shadowing()
    shadowing.of(value, deep=True)
    return shadowing.is_knowable


def sources_of(value: object) -> frozenset[Source]:
    shadowing = Shadowing()
    shadowing.of(value, deep=True)
    return shadowing.sources
