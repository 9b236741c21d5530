"""The texts that a function can return, alone or in a collection, as far as its source shows them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.code.outline import DEFINITIONS, FUNCTIONS, Bindings
from leoflow_compiler.loading.code.pieces import Piece, Reach

# Stands for each part of a text that is computed.
UNKNOWN = "\0"
_COLLECTIONS = (ast.List, ast.Tuple, ast.Set)
_DEEPEST = 20


class Returned(NamedTuple):
    text: str
    span: Span
    # The function that holds the `return`.
    piece: Piece
    # Set where the value is that of this parameter of the first function.
    parameter: str | None = None


def function_given_as(argument: str, reach: Reach) -> Piece | None:
    pieces = [entry.piece for entry in reach.entries if entry.argument == argument]
    if len(pieces) == 1 and pieces[0].kind == "function":
        return pieces[0]
    return None


def returned_by(function: Piece, reach: Reach) -> list[Returned]:
    return list(dict.fromkeys(_Follower(function, reach).returns(function)))


class _Follower:
    """Follows a value back through variables, tables and the project's helpers."""

    def __init__(self, function: Piece, reach: Reach) -> None:
        self._function, self._reach = function, reach
        self._seen: set[ast.AST] = set()
        # The call through which each helper is being read, with the function that makes it.
        self._calls: dict[Piece, tuple[ast.Call, Piece]] = {}

    def returns(self, piece: Piece, depth: int = 0) -> Iterator[Returned]:
        node = piece.node
        if isinstance(node, ast.Lambda):
            yield from self._values(node.body, piece, depth)
        elif isinstance(node, FUNCTIONS):
            for inner in _own_nodes(node):
                if isinstance(inner, ast.Return | ast.Yield) and inner.value:
                    yield from self._values(inner.value, piece, depth)

    def _values(self, node: ast.expr, piece: Piece, depth: int) -> Iterator[Returned]:
        if node in self._seen or depth > _DEEPEST:
            return
        self._seen.add(node)
        text = _text(node, piece)
        if text.strip(UNKNOWN) and not isinstance(node, ast.Name):
            yield Returned(text, piece.source.span_of(node), piece)
        elif isinstance(node, ast.Name) and self._is_parameter(node, piece):
            yield Returned(UNKNOWN, piece.source.span_of(node), piece, node.id)
        elif isinstance(node, ast.Name) and piece in self._calls and _is_unchanged_parameter(node, piece):
            call, caller = self._calls[piece]
            if given := _given_for(node.id, call, piece):
                yield from self._values(given, caller, depth + 1)
        elif isinstance(node, ast.Attribute):
            yield from self._class_constant(node, piece)
        else:
            for part in _parts(node, piece):
                yield from self._values(part, piece, depth + 1)
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
                called = self._reach.named_by(piece, node.func)
                if len(called) == 1 and _calls_directly(node.func, called[0]):
                    yield from self._through(node, piece, called[0], depth)

    def _through(self, call: ast.Call, caller: Piece, helper: Piece, depth: int) -> Iterator[Returned]:
        if helper in self._calls or helper == self._function:
            return
        self._calls[helper] = call, caller
        yield from self.returns(helper, depth + 1)
        del self._calls[helper]
        # Another call may give it other arguments.
        self._seen -= {node for node in ast.walk(helper.node) if isinstance(node, ast.Name | ast.IfExp)}

    def _class_constant(self, node: ast.Attribute, piece: Piece) -> Iterator[Returned]:
        """As in `Steps.LOAD`, or for an enum, `Steps.LOAD.value`."""
        match node:
            case ast.Attribute(ast.Attribute(ast.Name() as owner, name), "value"):
                pass
            case ast.Attribute(ast.Name() as owner, name):
                pass
            case _:
                return
        for holder in self._reach.named_by(piece, owner):
            if not isinstance(holder.node, ast.ClassDef) or holder.node.name != owner.id:
                continue
            match holder.source.outline.scope_of[holder.node.body[0]].names.get(name):
                case [ast.Assign(value=ast.Constant(str(text)) as value)] if text:
                    yield Returned(text, holder.source.span_of(value), piece)

    def _is_parameter(self, name: ast.Name, piece: Piece) -> bool:
        return piece == self._function and _is_unchanged_parameter(name, piece)


def _is_unchanged_parameter(name: ast.Name, piece: Piece) -> bool:
    function = piece.node
    scope = _scope_of(name, piece)
    if scope is None or scope.node is not function or scope.names.get(name.id) != []:
        return False
    assert isinstance(function, (*FUNCTIONS, ast.Lambda))
    return any(one.arg == name.id for one in (*function.args.args, *function.args.kwonlyargs))


def _given_for(parameter: str, call: ast.Call, helper: Piece) -> ast.expr | None:
    assert isinstance(helper.node, (*FUNCTIONS, ast.Lambda))
    for keyword in call.keywords:
        if keyword.arg == parameter:
            return keyword.value
    if helper.owner or any(isinstance(one, ast.Starred) for one in call.args):
        return None
    names = [one.arg for one in (*helper.node.args.posonlyargs, *helper.node.args.args)]
    return dict(zip(names, call.args, strict=False)).get(parameter)


def _calls_directly(written: ast.Name | ast.Attribute, called: Piece) -> bool:
    if called.kind != "function" or getattr(called.node, "decorator_list", None):
        return False
    return isinstance(written, ast.Name) or written.attr == called.name


def _own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    pending = list(ast.iter_child_nodes(function))[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, (*DEFINITIONS, ast.Lambda)):
            pending += list(ast.iter_child_nodes(node))[::-1]


def _scope_of(name: ast.Name, piece: Piece) -> Bindings | None:
    return piece.source.outline.scope_of[name].holder_of(name.id)


def _text(node: ast.expr, piece: Piece, depth: int = 0) -> str:
    if depth > _DEEPEST:
        return UNKNOWN
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(_text(part, piece, depth + 1) for part in parts)
        case ast.FormattedValue(value=value, conversion=-1, format_spec=None):
            return _text(value, piece, depth + 1)
        case ast.BinOp(left, ast.Add(), right):
            return _text(left, piece, depth + 1) + _text(right, piece, depth + 1)
        case ast.Name():
            match _statements_for(node, piece):
                case [ast.Assign(targets=[ast.Name()], value=ast.Constant(value=str(text)))]:
                    return text
    return UNKNOWN


def _parts(node: ast.expr, piece: Piece) -> list[ast.expr]:
    """The expressions whose values this one may have, or hold."""
    match node:
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.BoolOp(ast.Or(), values):
            return values
        case ast.BoolOp(ast.And(), values):
            return values[-1:]
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return items
        case ast.Starred(value=value) | ast.ListComp(elt=value) | ast.SetComp(elt=value):
            return [value]
        case ast.BinOp(left, ast.Add(), right):
            if isinstance(left, _COLLECTIONS) or isinstance(right, _COLLECTIONS):
                return [left, right]
        case ast.Name():
            return _assigned_to(node, piece)
        case ast.Subscript(value=table, slice=key):
            return _entries(table, key, piece)
        case ast.Call(ast.Attribute(value=table, attr="get"), [key, *default]):
            if entries := _entries(table, key, piece):
                return [*entries, *default]
        case ast.Call(ast.Name(id="list" | "sorted" | "set" | "tuple"), [ast.Name() | ast.List() as items]):
            return [items]
        case ast.Call(function, [items]):
            if piece.source.outline.imported_name(function) == "random.choice":
                return [items]
    return []


def _entries(table: ast.expr, key: ast.expr, piece: Piece) -> list[ast.expr]:
    if isinstance(table, ast.Name):
        match _statements_for(table, piece):
            case [ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=ast.expr() as value)]:
                table = value
    if not isinstance(table, ast.Dict):
        return []
    wanted = _text(key, piece)
    entries = []
    for written, value in zip(table.keys, table.values, strict=True):
        if written and (UNKNOWN in wanted or wanted == _text(written, piece)):
            entries.append(value)
    return entries


def _statements_for(name: ast.Name, piece: Piece) -> list[ast.AST]:
    """Those that give a variable its value or change it; none for a parameter."""
    scope = _scope_of(name, piece)
    if scope is None or name.id in scope.imports:
        return []
    parameters = ast.iter_child_nodes(scope.node.args) if isinstance(scope.node, FUNCTIONS) else ()
    if any(getattr(one, "arg", None) == name.id for one in parameters):
        return []
    return scope.names.get(name.id, [])


def _assigned_to(name: ast.Name, piece: Piece) -> list[ast.expr]:
    """Nothing if the variable is reworked, since what was first put there is then not what it ends as."""
    scope = _scope_of(name, piece)
    statements = _statements_for(name, piece)
    if scope is None or (scope.node is not piece.node and len(statements) > 1):
        return []
    values = []
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=ast.expr() as value):
                if any(isinstance(one, ast.Name) and one.id == name.id for one in ast.walk(value)):
                    return []
            case ast.Expr(
                ast.Call(ast.Attribute(value=ast.Name(), attr="append" | "add" | "extend"), [value])
            ):
                pass
            case ast.AugAssign(op=ast.Add(), value=ast.List() as value):
                pass
            case _:
                return []
        if len(statements) == 1 or not _is_replaced(statement, name, scope.node):
            values.append(value)
    return values


def _is_replaced(statement: ast.AST, use: ast.Name, function: ast.AST) -> bool:
    """Whether another value surely takes this one's place before the use, or may do so after a test of it."""
    for node in ast.walk(function):
        if isinstance(node, ast.Compare) and getattr(node.left, "id", None) == use.id:
            return True
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if isinstance(block, list) and statement in block:
                later = [one for one in block[block.index(statement) + 1 :] if one.end_lineno < use.lineno]
                if _always_assigns(later, use.id):
                    return True
    return False


def _always_assigns(block: list[ast.stmt], name: str) -> bool:
    for statement in block:
        match statement:
            case ast.Assign(targets=[ast.Name(id=assigned)]) if assigned == name:
                return True
            case ast.Raise() | ast.Return():
                return True
            case ast.If(body=body, orelse=otherwise):
                if _always_assigns(body, name) and _always_assigns(otherwise, name):
                    return True
            case ast.Try(body=body) | ast.With(body=body) | ast.For(body=body):
                if _always_assigns(body, name):
                    return True
            case ast.Match(cases=cases):
                if all(_always_assigns(case.body, name) for case in cases):
                    return True
    return False
