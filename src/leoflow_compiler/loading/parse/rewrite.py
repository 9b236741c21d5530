"""Rewrites a file into calls of the shim's guards, keeping positions, and notes facts on the way.

Python offers no hook for f-strings, `is`, `or` or a call's arguments, and a run-time value must pass
through them all without being mistaken for a concrete one.
"""

from __future__ import annotations

import ast

from leoflow_artifact.docstrings import normal_docstring
from leoflow_compiler.loading.parse.expressions import GIVE_A_PLACE, ExpressionRewriter
from leoflow_compiler.loading.parse.facts import last_name
from leoflow_compiler.loading.parse.nodes import (
    LOAD,
    guard_call,
    guard_name,
    placed_at,
    tuple_node,
)
from leoflow_compiler.loading.parse.raising import passing_answer
from leoflow_compiler.loading.parse.walker import guard_keys

_Definition = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def _normalize_docstring(body: list[ast.stmt]) -> None:
    if not body or not isinstance(body[0], ast.Expr):
        return
    first = body[0].value
    if isinstance(first, ast.Constant) and type(first.value) is str:
        first.value = normal_docstring(first.value)


def _captured_names(pattern: ast.pattern) -> list[str]:
    names = set()
    for part in ast.walk(pattern):
        name = getattr(part, "name", None) or getattr(part, "rest", None)
        if name:
            names.add(name)
    return sorted(names)


def _recapture(model: ast.pattern, key: int, name: str) -> ast.expr:
    value = guard_call("captured", model, key, name, placed_at(model, ast.Name(name, LOAD)))
    return placed_at(model, ast.NamedExpr(placed_at(model, ast.Name(name, ast.Store())), value))


class Rewriter(ExpressionRewriter):
    """Rewrites one file's tree in place. New nodes keep the source's positions, so errors point at it."""

    def on_Module(self, node: ast.Module | _Definition) -> ast.AST:
        _normalize_docstring(node.body)
        return self._children(node)

    def on_ClassDef(self, node: _Definition) -> ast.AST:
        self.on_Module(node)
        for item in node.decorator_list:
            self.facts.decorators.append((item.lineno, item.end_lineno or item.lineno))
        bases = set(map(last_name, getattr(node, "bases", ())))
        # Such an enum converts each value as the class is made.
        if bases & {"StrEnum", "IntEnum"} or ("Enum" in bases and bases & {"str", "int"}):
            for member in node.body:
                if isinstance(member, ast.Assign):
                    member.value = guard_call("enum_value", member.value, member.value)
            node.decorator_list.append(placed_at(node, ast.Name(guard_name("enum_members"), LOAD)))
        node.decorator_list = [guard_call("decorator", item, item) for item in node.decorator_list]
        return node

    def on_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        self._functions.append(node)
        self.on_ClassDef(node)
        self._functions.pop()
        return node

    on_AsyncFunctionDef = on_FunctionDef

    def on_Return(self, node: ast.Return) -> ast.AST:
        self._children(node)
        if node.value and self._functions and self._functions[-1].name == "__repr__":
            node.value = guard_call("represented", node.value, node.value)
        elif (
            node.value
            and len(self._functions) == 1
            and not any(ast.iter_child_nodes(self._functions[0].args))
        ):
            node.value = guard_call("returned", node.value, node.value)
        return node

    def on_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST:
        self.facts.note_import(node, bool(self._functions))
        # Its uses don't show what it is once it has another name.
        if any(alias.asname and alias.name in GIVE_A_PLACE for alias in node.names):
            self.facts.may_learn_its_place = True
        return node

    on_ImportFrom = on_Import

    def on_Try(self, node: ast.Try | ast.TryStar) -> ast.AST:
        self.facts.note_try(node)
        return self._children(node)

    on_TryStar = on_Try

    def on_With(self, node: ast.With) -> ast.AST:
        self.facts.note_with(node)
        self._children(node)
        for item in node.items:
            manager = item.context_expr
            item.context_expr = guard_call("managing", manager, manager, manager.lineno)
        return node

    def on_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self._children(node)
        handled = node.type or placed_at(node, ast.Name("BaseException", LOAD))
        node.type = guard_call("exception_classes", handled, handled, node.lineno)
        return node

    def on_Raise(self, node: ast.Raise) -> ast.AST:
        self._children(node)
        if node.exc:
            node.exc = guard_call("raised", node.exc, node.exc)
        return node

    def on_While(self, node: ast.While) -> ast.AST:
        return self._conditional(node)

    def on_If(self, node: ast.If | ast.Assert) -> ast.AST:
        wanted = passing_answer(node, self._functions[-1].name if self._functions else "")
        if wanted is None:
            return self._conditional(node)
        node.test = self._passing(node.test, wanted, decides=True)
        self._children(node, "test")
        return ast.copy_location(node, node.test)

    on_Assert = on_If

    def _passing(self, node: ast.expr, wanted: bool, *, decides: bool) -> ast.expr:
        if isinstance(node, ast.BoolOp):
            decides = decides and isinstance(node.op, ast.And) is wanted
            node.values = [self._passing(value, wanted, decides=decides) for value in node.values]
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._passing(node.operand, not wanted, decides=decides)
        else:
            return guard_call("passing", node, self.visit(node), wanted, decides)
        return node

    def on_Match(self, node: ast.Match) -> ast.AST:
        self._children(node)
        key = next(guard_keys)
        node.subject = guard_call("subject", node.subject, key, node.subject)
        for case in node.cases:
            names = _captured_names(case.pattern)
            if not names:
                continue
            # A tuple is true, so this only assigns each name anew, before the case's own guard.
            assignments = [_recapture(case.pattern, key, name) for name in names]
            guard = tuple_node(case.pattern, *assignments)
            if case.guard:
                guard = ast.BoolOp(ast.And(), [guard, case.guard])
            case.guard = placed_at(case.pattern, guard)
        return node

    def on_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self._children(node, "ifs")
        node.iter = guard_call("ordered", node.iter, node.iter)
        # Python 3.15 places a loop's failure at what it loops over, and messages mustn't vary by version.
        return ast.copy_location(node, node.iter)

    def on_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.ifs = [self._test(test) for test in node.ifs]
        return self.on_For(node)

    def on_Expr(self, node: ast.Expr) -> ast.AST:
        is_call = isinstance(node.value, ast.Call)
        self._children(node)
        if is_call:
            node.value = guard_call("discarded", node.value, node.value)
        return node

    def on_Assign(self, node: ast.Assign) -> ast.AST:
        self._children(node)
        target, *others = node.targets
        if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
            node.value = guard_call("ordered", node.value, node.value)
        if not isinstance(target, ast.Tuple | ast.List) or others or isinstance(node.value, ast.Tuple):
            return node
        if any(isinstance(item, ast.Starred) for item in target.elts):
            node.value = guard_call("ordered", node.value, node.value)
        else:
            node.value = guard_call("unpacked", node.value, node.value, len(target.elts))
        return node

    def on_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self._children(node)
        guard = {ast.Mod: "modulo", ast.Add: "add_in_place", ast.BitOr: "or_in_place"}.get(type(node.op))
        if not guard or not isinstance(node.target, ast.Name):
            if guard == "add_in_place":
                node.value = guard_call("added", node.value, node.value)
            return node
        before = placed_at(node.target, ast.Name(node.target.id, LOAD))
        return placed_at(node, ast.Assign([node.target], guard_call(guard, node, before, node.value)))
