"""Follows the statements of a module, a class body or a small function, binding names as Python would."""

from __future__ import annotations

import ast
import contextlib
from typing import Any

from leoflow_compiler.tools.catalog_builder.expressions import ExpressionEvaluator
from leoflow_compiler.tools.catalog_builder.objects import (
    OPAQUE,
    Class,
    ForeignName,
    Function,
    Link,
    Module,
    Raised,
    Unknown,
    in_order,
)
from leoflow_compiler.tools.catalog_builder.syntax import assigned_names, last_name, mutated_names, statements

_IMPORT_FAILURES = {"ImportError", "ModuleNotFoundError", "AttributeError"}


class Returned(Exception):
    def __init__(self, value: object) -> None:
        self.value = value


class _Continued(Exception):
    pass


class Executor(ExpressionEvaluator):
    """In a function, a statement that can't be followed ends the call; elsewhere it only blurs its names."""

    _guards = 0

    def run(self, body: list[ast.stmt]) -> None:
        for node in body:
            try:
                self._statement(node)
            except Raised:
                if self._guards or self.scope.is_function:
                    raise
                self._blur([node])
            except Unknown:
                if self.scope.is_function and not _is_simple(node):
                    raise
                self._blur([node])

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Import():
                for alias in node.names:
                    self._import(alias)
            case ast.ImportFrom():
                self._import_from(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                # A property's setter shares the name of its getter.
                setter = any(last_name(decorator) == "setter" for decorator in node.decorator_list)
                self.scope.names[f"{node.name}.setter" if setter else node.name] = Function(node, self.scope)
            case ast.ClassDef():
                self.scope.names[node.name] = Class(node, self.scope, tuple(map(self._base, node.bases)))
            case ast.Assign():
                value = self.reference(node.value)
                for target in node.targets:
                    self.bind(target, value)
            case ast.AnnAssign(value=ast.expr() as value):
                self.bind(node.target, self.reference(value))
            case ast.AugAssign():
                self.bind(node.target, self.value(ast.BinOp(node.target, node.op, node.value)))
            case ast.Delete() if all(isinstance(target, ast.Name) for target in node.targets):
                for target in node.targets:
                    self.scope.names.pop(last_name(target), None)
            case ast.Expr():
                self.reference(node.value)
            case ast.If():
                self._if(node)
            case ast.Try():
                self._try(node.body, node.handlers, node.orelse)
                self.run(node.finalbody)
            case ast.With() if not self.scope.is_function:
                self._with(node)
            case ast.For(orelse=[]):
                for item in in_order(self.value(node.iter)):
                    self.bind(node.target, item)
                    with contextlib.suppress(_Continued):
                        self.run(node.body)
            case ast.Continue() if self.scope.is_function:
                raise _Continued
            case ast.Return():
                raise Returned(node.value and self.reference(node.value))
            case ast.Raise():
                raise Raised(last_name(node.exc))
            case ast.AnnAssign() | ast.Pass() | ast.Assert():
                pass
            case _:
                raise Unknown

    def _blur(self, body: list[ast.stmt]) -> None:
        changed = mutated_names(statements(body))
        for node in body:
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                changed.update(arg.id for arg in node.value.args if isinstance(arg, ast.Name))
        collections = {name for name in changed if isinstance(self.scope.names.get(name), list | dict | set)}
        self.scope.names.update(dict.fromkeys(sorted(assigned_names(body) | collections), OPAQUE))

    def _base(self, node: ast.expr) -> object:
        try:
            return self.reference(node.value if isinstance(node, ast.Subscript) else node)
        except (Unknown, Raised):
            return OPAQUE

    def _import(self, alias: ast.alias) -> None:
        if self._guards:
            self.program.import_module(alias.name)
        path = alias.name if alias.asname else alias.name.partition(".")[0]
        self.scope.names[alias.asname or path] = (
            Module(path) if self.program.covers(path) else ForeignName(path)
        )

    def _import_from(self, node: ast.ImportFrom) -> None:
        module = self.program.absolute(self.scope.module, node)
        for alias in node.names:
            if alias.name == "*":
                self.scope.names.update({name: Link(module, name) for name in self.program.starred(module)})
                continue
            if self._guards:
                self.program.locate(module, alias.name)
            self.scope.names[alias.asname or alias.name] = Link(module, alias.name)

    def _if(self, node: ast.If) -> None:
        try:
            taken = node.body if self.truth(node.test) else node.orelse
        except Unknown:
            if isinstance(node.body[-1], ast.Raise):
                taken = node.orelse
            elif self.scope.is_function:
                raise
            else:
                self._either(node.body, node.orelse)
                return
        self.run(taken)

    def _either(self, *branches: list[ast.stmt]) -> None:
        """Definitions of the first branch win, and what any of them assigns is unknown."""
        for branch in reversed(branches):
            with contextlib.suppress(Raised):
                self.run(branch)
            self._blur(branch)

    def _with(self, node: ast.With) -> None:
        match node.items:
            case [ast.withitem(context_expr=ast.Call() as manager)] if last_name(manager) == "suppress":
                self._try(node.body, [ast.ExceptHandler(ast.Tuple(manager.args), None, [])], [])
            case _:
                self._blur([node])
                self.run(node.body)

    def _try(self, body: list[ast.stmt], handlers: list[ast.ExceptHandler], orelse: list[ast.stmt]) -> None:
        try:
            self._guards += 1
            try:
                self.run(body)
            finally:
                self._guards -= 1
        except Raised as error:
            handler = next((handler for handler in handlers if _catches(handler, error.kind)), None)
            if handler is None:
                raise
            self.run(handler.body)
            return
        self.run(orelse)
        if not self.scope.is_function and not all(map(self._always_imports, body)):
            # Whether a handler runs depends on the host, and so do flags such as `HAS_PANDAS`.
            for name in assigned_names([*body, *handlers, *orelse]):
                if not isinstance(self.scope.names.get(name), Link | Module | ForeignName | Class | Function):
                    self.scope.names[name] = OPAQUE

    def _always_imports(self, node: ast.stmt) -> bool:
        match node:
            case ast.ImportFrom():
                return self.program.comes_with(
                    self.scope.module, self.program.absolute(self.scope.module, node)
                )
            case ast.Import():
                return all(self.program.comes_with(self.scope.module, alias.name) for alias in node.names)
        return isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Constant)


def _is_simple(node: Any) -> bool:
    is_simple = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr)
    return is_simple and not isinstance(node.value, ast.Yield | ast.YieldFrom)


def _catches(handler: ast.ExceptHandler, kind: str) -> bool:
    caught = set(map(last_name, handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]))
    # A missing name is one error to `getattr` and another to `from ... import`.
    return bool(caught & {"", "Exception", kind, *(_IMPORT_FAILURES if kind in _IMPORT_FAILURES else ())})
