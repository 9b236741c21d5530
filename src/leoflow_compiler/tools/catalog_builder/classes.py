"""Ancestors, attributes and kinds of classes."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from leoflow_compiler.catalog.operator_records import BASE_OPERATOR
from leoflow_compiler.tools.catalog_builder.execution import Executor
from leoflow_compiler.tools.catalog_builder.objects import (
    OPAQUE,
    Catalogued,
    Class,
    ForeignName,
    Function,
    Member,
    Namespace,
    Raised,
    Unknown,
)
from leoflow_compiler.tools.catalog_builder.syntax import last_name
from leoflow_shim.core.facts import SymbolKind

if TYPE_CHECKING:
    from leoflow_compiler.tools.catalog_builder.program import Program

UNREADABLE = ForeignName("")
_VALUE_ENUMS = {"enum.IntEnum", "enum.StrEnum", "enum.IntFlag"}
_ENUMS = {"enum.Enum", "enum.Flag", *_VALUE_ENUMS}

Ancestor = Class | Catalogued | ForeignName


class Classes:
    """Answers questions about a program's classes, and caches each one's ancestors and body."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._orders: dict[Ancestor, list[Ancestor]] = {}
        self._bodies: dict[Class, Namespace] = {}

    def mro(self, cls: Ancestor) -> list[Ancestor]:
        """The class and its ancestors in Python's order, without `object`."""
        if cls not in self._orders:
            self._orders[cls] = [cls]
            self._orders[cls] = [cls, *self._ancestors(cls)]
        return self._orders[cls]

    def paths(self, cls: Ancestor) -> list[str]:
        return [ancestor.path for ancestor in self.mro(cls) if ancestor != UNREADABLE]

    def kind(self, cls: Ancestor) -> SymbolKind:
        paths = self.paths(cls)
        if BASE_OPERATOR in paths:
            return "operator"
        if not _ENUMS.isdisjoint(paths):
            return "enum"
        foreign = [ancestor.path for ancestor in self.mro(cls) if isinstance(ancestor, ForeignName)]
        return "exception" if any(path.endswith(("Exception", "Error")) for path in foreign) else "class"

    def own(self, cls: Ancestor) -> Mapping[str, Any]:
        """The names that the class's own body binds."""
        if isinstance(cls, Class):
            if cls not in self._bodies:
                self._bodies[cls] = Namespace(cls.scope.module, cls.scope)
                Executor(self._program, self._bodies[cls]).run(cls.node.body)
            return self._bodies[cls].names
        if isinstance(cls, Catalogued) and isinstance(cls.symbol.value, dict):
            return {**cls.symbol.value, **self._catalogued_templates(cls)}
        return {}

    def provider(self, cls: Ancestor, name: str, after: Ancestor | None = None) -> Ancestor | None:
        """The first ancestor that binds the name, as `super()` in `after` would search."""
        order = self.mro(cls)
        start = order.index(after) + 1 if after in order else 0
        return next((ancestor for ancestor in order[start:] if name in self.own(ancestor)), None)

    def method(
        self, cls: Ancestor, name: str, after: Ancestor | None = None
    ) -> tuple[Class, Function] | None:
        owner = self.provider(cls, name, after)
        if isinstance(owner, Class) and isinstance(function := self.own(owner)[name], Function):
            return owner, function
        return None

    def attribute(self, cls: Ancestor, name: str) -> Any:
        if member := self.members(cls).get(name):
            return member
        owner = self.provider(cls, name)
        if owner is None or isinstance(value := self.own(owner)[name], Function):
            raise Unknown
        return self._program.force(value)

    def members(self, cls: Ancestor) -> dict[str, Member]:
        """An enum's members, as far as their values can be read."""
        if self.kind(cls) != "enum":
            return {}
        paths = self.paths(cls)
        is_value = not {"str", "int", *_VALUE_ENUMS}.isdisjoint(paths)
        values = {**self.own(cls), **(_automatic_values(cls, paths) if isinstance(cls, Class) else {})}
        members = {}
        for name, value in values.items():
            try:
                value = self._program.force(value)
            except (Unknown, Raised):
                continue
            if not name.startswith("_") and not isinstance(value, Function | Class | ForeignName):
                members[name] = Member(name, value.value if isinstance(value, Member) else value, is_value)
        return members

    def _catalogued_templates(self, cls: Catalogued) -> dict[str, object]:
        """Those that it doesn't merely inherit, which would hide another base's."""
        catalog = self._program.fallback
        lineage = [facts for path in self.paths(cls) if catalog and (facts := catalog.operator(path))]
        if not lineage or lineage[0].path != cls.path:
            return {}
        return {
            name: getattr(lineage[0], name)
            for name in ("template_fields", "template_ext")
            if len(lineage) == 1 or getattr(lineage[0], name) != getattr(lineage[1], name)
        }

    def _ancestors(self, cls: Ancestor) -> list[Ancestor]:
        if isinstance(cls, ForeignName):
            builtin = getattr(builtins, cls.path, None)
            return (
                [ForeignName(base.__name__) for base in builtin.__mro__[1:-1]]
                if isinstance(builtin, type)
                else []
            )
        if isinstance(cls, Catalogued):
            return [self._named(path) for path in cls.symbol.bases]
        bases = [base for base in map(self._base, cls.bases) if base != ForeignName("object")]
        return _linearise([*(list(self.mro(base)) for base in bases), bases])

    def _named(self, path: str) -> Ancestor:
        module, _, name = path.rpartition(".")
        try:
            return self._base(self._program.locate(module, name).value) if module else ForeignName(path)
        except Raised:
            return ForeignName(path)

    def _base(self, reference: object) -> Ancestor:
        try:
            base = self._program.force(reference)
        except (Unknown, Raised):
            base = OPAQUE
        return base if isinstance(base, Class | Catalogued | ForeignName) else UNREADABLE


def _linearise(orders: list[list[Ancestor]]) -> list[Ancestor]:
    """C3, which takes the first candidate where gaps in what is known leave no consistent one."""
    result = []
    while orders := [order for order in orders if order]:
        heads = (order[0] for order in orders if not any(order[0] in other[1:] for other in orders))
        head = next(heads, orders[0][0])
        result.append(head)
        orders = [[cls for cls in order if cls != head] for order in orders]
    return result


def _automatic_values(enum: Class, paths: list[str]) -> dict[str, object]:
    """The values of `auto()`, in an enum that uses nothing else and has the standard rule for it."""
    names = []
    for node in enum.node.body:
        if getattr(node, "name", "") == "_generate_next_value_":
            return {}
        if isinstance(node, ast.Assign):
            if last_name(node.value) != "auto":
                return {}
            names.append(last_name(node.targets[0]))
    return {name: _automatic_value(name, index, paths) for index, name in enumerate(names)}


def _automatic_value(name: str, index: int, paths: list[str]) -> str | int:
    if "enum.StrEnum" in paths:
        return name.lower()
    number = index + 1
    if any(path.endswith("Flag") for path in paths):
        number = 2**index
    if "str" in paths:
        return str(number)
    return number
