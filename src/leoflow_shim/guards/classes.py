"""The guard around a `class` statement."""

from __future__ import annotations

import abc
import builtins
import enum
import functools
import types
from typing import Any

from leoflow_shim.api.wiring import Node
from leoflow_shim.guards.unknown_classes import UnknownBase


def build_class(body: Any, name: str, /, *written: Any, **options: Any) -> Any:
    """A stand-in's metaclass isn't the real base's, so it must not be the cause of a conflict."""
    bases = types.resolve_bases(written)
    kinds = [options.get("metaclass", type), *map(type, bases)]
    if all(isinstance(kind, type) and issubclass(kind, type) for kind in kinds):
        leaves = _most_derived(kinds)
        stand_ins = [kind for kind in leaves if _is_stand_in(kind)]
        others = [kind for kind in leaves if kind not in stand_ins]
        if len(stand_ins) == len(others) == 1 and _may_go_with(others[0], stand_ins[0], bases):
            options["metaclass"] = _combined(others[0], stand_ins[0])
    return builtins.__build_class__(body, name, *written, **options)


def _most_derived(kinds: list[type]) -> list[type]:
    distinct = list(dict.fromkeys(kinds))
    return [kind for kind in distinct if not any(kind in other.__mro__[1:] for other in distinct)]


def _is_stand_in(kind: type) -> bool:
    return any(one.__module__.startswith("leoflow_shim.") for one in kind.__mro__)


def _may_go_with(other: type, stand_in: type, bases: tuple[type, ...]) -> bool:
    if any(issubclass(base, Node) for base in bases):
        # The metaclass of Airflow's operators derives from this one.
        return other is abc.ABCMeta
    # An enum builds its members with the base, which isn't known.
    return issubclass(stand_in, UnknownBase) and not issubclass(other, enum.EnumType)


@functools.cache
def _combined(other: type, stand_in: type) -> type:
    return type(stand_in.__name__, (other, stand_in), {})
