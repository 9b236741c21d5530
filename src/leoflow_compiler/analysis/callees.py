"""Which of the project's functions a call may run, and which of their parameters get what."""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import NamedTuple

from leoflow_compiler.analysis.function_use import Arguments, KeyRead
from leoflow_compiler.analysis.held_values import CONTEXT, Held, value_under
from leoflow_compiler.loading.code.outline import FUNCTIONS
from leoflow_compiler.loading.code.pieces import Piece, Reach
from leoflow_compiler.loading.parse.facts import last_name

_KEEP_THE_RESULT = {"staticmethod", "classmethod", "cache", "lru_cache"}


class Callee(NamedTuple):
    piece: Piece
    # The call leaves out the first parameter, `self` or `cls`.
    is_bound: bool = False


class Callees:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self.methods: dict[Piece, list[Piece]] = defaultdict(list)
        for piece in reach.pieces:
            if owner := piece.owner:
                self.methods[owner].append(piece)

    def of(self, call: ast.Call, caller: Piece) -> list[Callee]:
        if isinstance(call.func, ast.Name):
            return self._of_name(call.func, caller)
        if isinstance(call.func, ast.Attribute):
            return self._of_attribute(call.func, caller)
        return []

    def giving_the_result(self, call: ast.Call, caller: Piece) -> list[Callee]:
        """Empty unless the call's value is surely what one of them returns."""
        if isinstance(call.func, ast.Attribute):
            is_own = last_name(call.func.value) in ("self", "cls")
            if not is_own and not self._reach.named_by(caller, call.func):
                return []
        found = self.of(call, caller)
        for callee in found:
            decorators = set(map(last_name, getattr(callee.piece.node, "decorator_list", ())))
            if not decorators <= _KEEP_THE_RESULT:
                return []
        return found

    def methods_named(self, name: str, classes: list[Piece]) -> list[Callee]:
        found = []
        for owner in classes:
            for method in self.methods.get(owner, ()):
                if short_name(method) == name:
                    found.append(Callee(method, takes_self(method)))
        return found

    def _of_name(self, name: ast.Name, caller: Piece) -> list[Callee]:
        found = []
        for piece in self._reach.named_by(caller, name):
            if piece.kind == "function":
                found.append(Callee(piece, takes_self(piece)))
            elif piece.kind == "class":
                found += self.methods_named(
                    "__init__" if short_name(piece) == name.id else "__call__", [piece]
                )
        scope = caller.source.outline.scope_of[name].holder_of(name.id)
        for node in scope.names.get(name.id, ()) if scope and not found else ():
            if isinstance(node, FUNCTIONS):
                found.append(Callee(Piece.defined_by(caller.source, node)))
        return found

    def _of_attribute(self, function: ast.Attribute, caller: Piece) -> list[Callee]:
        named = self._reach.named_by(caller, function)
        is_imported = caller.source.outline.imported_name(function) is not None
        classes = [piece for piece in named if piece.kind == "class"]
        found = []
        for piece in named:
            if piece.kind == "class" and short_name(piece) == function.attr:
                found += self.methods_named("__init__", [piece])
            elif piece.kind == "function" and (short_name(piece) == function.attr or is_imported):
                found.append(Callee(piece))
        if found or (is_imported and not named):
            return found
        if last_name(function.value) in ("self", "cls") and caller.owner:
            classes = [caller.owner]
        # Failing that, it is inherited, or its object is in a variable.
        found = self.methods_named(function.attr, classes)
        found = found or self.methods_named(function.attr, list(self.methods))
        if last_name(function.value) in map(short_name, classes):
            # As in `Base.execute(self, context)`.
            return [Callee(one.piece, _has_decorator(one.piece, "classmethod")) for one in found]
        return found


def short_name(piece: Piece) -> str:
    return piece.name.rpartition(".")[2]


def takes_self(piece: Piece) -> bool:
    return piece.owner is not None and not _has_decorator(piece, "staticmethod")


def _has_decorator(piece: Piece, name: str) -> bool:
    return name in map(last_name, getattr(piece.node, "decorator_list", ()))


def signature_of(piece: Piece) -> ast.arguments:
    assert isinstance(piece.node, (*FUNCTIONS, ast.Lambda))
    return piece.node.args


def bind(callee: Callee, arguments: Arguments) -> tuple[dict[str, Held], list[KeyRead]]:
    """What each parameter holds, and the parameters that are left for `**context` to fill."""
    signature = signature_of(callee.piece)
    positional = [*signature.posonlyargs, *signature.args]
    with_default = positional[len(positional) - len(signature.defaults) :]
    for parameter, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True):
        if default:
            with_default.append(parameter)
    if callee.is_bound:
        positional = positional[1:]
    given = dict(zip([one.arg for one in positional], arguments.positional, strict=False))
    keywords = dict(arguments.keywords)
    reads = []
    for parameter in [*positional, *signature.kwonlyargs]:
        name = parameter.arg
        if name in keywords:
            given[name] = keywords[name]
        elif name not in given and arguments.spreads_context:
            given[name] = value_under(name)
            reads.append(KeyRead(name, "parameter", callee.piece, parameter, parameter in with_default))
    if signature.vararg:
        given[signature.vararg.arg] = Held("arguments", items=arguments.positional[len(positional) :])
    if signature.kwarg and arguments.spreads_context:
        given[signature.kwarg.arg] = CONTEXT
    return {name: held for name, held in given.items() if held}, reads
