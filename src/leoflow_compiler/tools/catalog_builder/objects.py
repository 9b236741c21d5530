"""What static evaluation can produce, besides Python's own literals."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Final

from leoflow_artifact.airflow.airflow2.differences import BASE_CLASSES
from leoflow_shim.core.facts import Symbol

# Longer strings are scripts, queries or prose, which are not facts to copy.
_LONGEST_TEXT = 200


class Unknown(Exception):
    """The value can't be determined from the source alone."""


class Raised(Exception):
    """The evaluated code would raise the exception of this name."""

    def __init__(self, kind: str) -> None:
        self.kind = kind


# Bound to a name that exists but whose value is unknown.
OPAQUE: Final = object()


@dataclass(eq=False)
class Namespace:
    module: str
    parent: Namespace | None = None
    is_function: bool = False
    names: dict[str, Any] = field(default_factory=dict)
    # Names that some function rebinds, and names whose value some function changes in place.
    rebound: frozenset[str] = frozenset()
    mutated: frozenset[str] = frozenset()
    # The keys of each dict that the module writes out once.
    tables: dict[str, list[object]] = field(default_factory=dict)

    def is_volatile(self, name: str) -> bool:
        value = self.names.get(name)
        if isinstance(value, Link | Module | Class | Function):
            return False
        return name in self.rebound or (name in self.mutated and isinstance(value, list | dict | set))


@dataclass(frozen=True)
class Link:
    """A module's name that hasn't been looked up yet, so that it is known where a value came from."""

    module: str
    name: str

    @property
    def path(self) -> str:
        return f"{self.module}.{self.name}"


@dataclass(frozen=True)
class Module:
    path: str


@dataclass(frozen=True)
class ForeignName:
    """Something whose source isn't at hand. Built-ins have no dot."""

    path: str


@dataclass(frozen=True, eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef
    scope: Namespace

    @property
    def path(self) -> str:
        return f"{self.scope.module}.{self.node.name}"


@dataclass(frozen=True, eq=False)
class Class:
    node: ast.ClassDef
    scope: Namespace
    # Taken when the class is defined, as it may go on to replace the name of its base.
    bases: tuple[object, ...]

    @property
    def path(self) -> str:
        path = f"{self.scope.module}.{self.node.name}"
        return BASE_CLASSES.get(path, path)


@dataclass(frozen=True)
class Catalogued:
    """A class that is known only from an existing catalog."""

    path: str
    symbol: Symbol = field(compare=False)


@dataclass(frozen=True)
class Member:
    """A member of an enum."""

    name: str
    value: object
    # Its enum derives from str or int, so it equals its value.
    is_value: bool


def literal(value: object) -> object:
    """A copy made of plain literals only; raises Unknown if there is none."""
    if isinstance(value, Member) and value.is_value:
        return literal(value.value)
    if isinstance(value, str | bytes) and len(value) > _LONGEST_TEXT:
        raise Unknown
    if value is None or isinstance(value, str | bytes | int | float | timedelta):
        return value
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(literal(item) for item in value)
    if isinstance(value, dict):
        return {literal(key): literal(item) for key, item in value.items()}
    raise Unknown


def in_order(items: object) -> list[Any]:
    """The items of a collection; a set's are sorted, so that no result depends on the hash seed."""
    if isinstance(items, set | frozenset):
        return sorted(items, key=repr)
    if isinstance(items, list | tuple | dict | str | range):
        return list(items)
    raise Unknown
