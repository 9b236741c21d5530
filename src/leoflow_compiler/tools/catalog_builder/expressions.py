"""Evaluates expressions over literals, modules and classes. Anything else raises Unknown."""

from __future__ import annotations

import ast
import builtins
import operator
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from packaging.version import Version

from leoflow_compiler.tools.catalog_builder.calls import apply, call
from leoflow_compiler.tools.catalog_builder.objects import (
    OPAQUE,
    Catalogued,
    Class,
    ForeignName,
    Link,
    Member,
    Module,
    Namespace,
    Raised,
    Unknown,
    in_order,
    literal,
)
from leoflow_compiler.tools.catalog_builder.syntax import assigned_names

if TYPE_CHECKING:
    from leoflow_compiler.tools.catalog_builder.program import Program

OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_COLLECTIONS: dict[type[ast.AST], Callable[[list[Any]], Any]] = {
    ast.Tuple: tuple,
    ast.List: list,
    ast.Set: set,
    ast.ListComp: list,
    ast.GeneratorExp: list,
    ast.SetComp: set,
}


class ExpressionEvaluator:
    """Evaluates expressions in one scope. It raises Unknown rather than guess."""

    def __init__(self, program: Program, scope: Namespace) -> None:
        self.program = program
        self.scope = scope

    def value(self, node: ast.expr) -> Any:
        return self.program.force(self.reference(node))

    def truth(self, node: ast.expr) -> bool:
        return bool(_known(self.value(node)))

    def reference(self, node: ast.expr) -> Any:
        """Like `value`, but a name from another module stays a Link."""
        match node:
            case ast.Constant(value=value) if value is not Ellipsis:
                return value
            case ast.Name(id=name):
                return self._name(name)
            case ast.Attribute(value=owner, attr=name):
                return self.attribute(self.value(owner), name)
            case ast.Call():
                return call(self, node)
            case ast.Tuple() | ast.List() | ast.Set():
                return apply(_COLLECTIONS[type(node)], self.items(node.elts))
            case ast.Dict():
                return self._dict(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                items = [inner.value(node.elt) for inner in self._iterations(node.generators)]
                return apply(_COLLECTIONS[type(node)], items)
            case ast.DictComp():
                turns = self._iterations(node.generators)
                return apply(dict, [(inner.value(node.key), inner.value(node.value)) for inner in turns])
            case ast.BinOp(left=left, op=op, right=right):
                return self._operate(op, left, right)
            case ast.UnaryOp(op=op, operand=operand):
                return self._operate(op, operand)
            case ast.Compare():
                lefts = [node.left, *node.comparators]
                return all(map(self._operate, node.ops, lefts, node.comparators))
            case ast.BoolOp(op=op, values=[*leading, last]):
                for operand in leading:
                    if bool(value := _known(self.value(operand))) == isinstance(op, ast.Or):
                        return value
                return self.reference(last)
            case ast.IfExp():
                return self.reference(node.body if self.truth(node.test) else node.orelse)
            case ast.NamedExpr(target=target, value=value):
                self.scope.names[target.id] = OPAQUE
                self.scope.names[target.id] = result = self.value(value)
                return result
            case ast.Subscript():
                return self._subscript(node)
            case ast.Slice():
                return slice(*(part and self.value(part) for part in (node.lower, node.upper, node.step)))
            case ast.JoinedStr(values=parts):
                return "".join(self.value(part) for part in parts)
            case ast.FormattedValue(value=inner, conversion=-1, format_spec=None):
                if isinstance(value := self.value(inner), str | int | float):
                    return str(value)
        raise Unknown

    def items(self, nodes: list[ast.expr]) -> list[Any]:
        items = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += self._unpacked(self.value(node.value))
            else:
                items.append(self.value(node))
        return items

    def _unpacked(self, value: object) -> list[Any]:
        if not isinstance(value, Class):
            return in_order(value)
        members = self.program.classes.members(value)
        values = [member.value for member in members.values()]
        # Iterating over an enum skips its aliases.
        has_alias = any(values.count(one) > 1 for one in values)
        if not members or has_alias or assigned_names(value.node.body) - members.keys():
            raise Unknown
        return list(members.values())

    def attribute(self, owner: object, name: str) -> Any:
        match owner:
            case Module(path=path):
                self.program.locate(path, name)
                return Link(path, name)
            case ForeignName(path=path):
                return ForeignName(f"{path}.{name}")
            case Class() | Catalogued():
                return self.program.classes.attribute(owner, name)
            case Member() if name in ("name", "value"):
                return getattr(owner, name)
            case Version() if name in ("major", "minor", "micro", "base_version", "release"):
                return getattr(owner, name)
        raise Unknown

    def bind(self, target: ast.expr, value: object) -> None:
        if isinstance(target, ast.Name):
            self.scope.names[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            items = in_order(self.program.force(value))
            if len(items) != len(target.elts):
                raise Unknown
            for element, item in zip(target.elts, items, strict=True):
                self.bind(element, item)
        elif isinstance(target, ast.Subscript) and ast.unparse(target.value) == "globals()":
            # In a function this only caches a lazy import, which must stay lazy here.
            if self.scope.parent is None:
                self.scope.names[self.value(target.slice)] = value
        elif isinstance(target, ast.Subscript):
            apply(
                operator.setitem,
                self.value(target.value),
                self.value(target.slice),
                self.program.force(value),
            )
        else:
            raise Unknown

    def _name(self, name: str) -> Any:
        scope: Namespace | None = self.scope
        while scope is not None:
            if name in scope.names:
                if scope.names[name] is OPAQUE or scope.is_volatile(name):
                    raise Unknown
                return scope.names[name]
            scope = scope.parent
        if name == "__name__":
            return self.scope.module
        if hasattr(builtins, name):
            return ForeignName(name)
        raise Unknown

    def _operate(self, op: ast.AST, *operands: ast.expr) -> Any:
        if type(op) not in OPERATORS:
            raise Unknown
        return apply(OPERATORS[type(op)], *(_known(self.value(operand)) for operand in operands))

    def _dict(self, node: ast.Dict) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            apply(result.update, self.value(value) if key is None else [(self.value(key), self.value(value))])
        return result

    def _subscript(self, node: ast.Subscript) -> Any:
        container = self.value(node.value)
        if not isinstance(container, dict | list | tuple | str):
            raise Unknown
        key = _known(self.value(node.slice))
        if isinstance(container, dict) and not apply(container.__contains__, key):
            raise Raised("KeyError")
        return apply(operator.getitem, container, key)

    def _iterations(self, generators: list[ast.comprehension]) -> Iterator[ExpressionEvaluator]:
        if not generators:
            yield self
            return
        for item in in_order(self.value(generators[0].iter)):
            inner = ExpressionEvaluator(self.program, Namespace(self.scope.module, self.scope))
            inner.bind(generators[0].target, item)
            if all(inner.truth(test) for test in generators[0].ifs):
                yield from inner._iterations(generators[1:])


def _known(value: object) -> Any:
    """The value as an operand, which a stand-in for something unread can't be."""
    if isinstance(value, Member):
        return literal(value)
    if value is None or isinstance(value, str | bytes | int | float | timedelta | Version | slice):
        return value
    if isinstance(value, list | tuple | set | frozenset | dict):
        return value
    raise Unknown
