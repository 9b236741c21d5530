"""Which of Airflow's objects an expression in a task's code holds, read from the source."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Literal, NamedTuple

from leoflow_compiler.loading.code.outline import Bindings
from leoflow_compiler.loading.code.pieces import Piece
from leoflow_compiler.loading.parse.facts import last_name


class Held(NamedTuple):
    """The context, a value from it, a name that was imported from Airflow, or what calling that gave."""

    kind: Literal["context", "value", "imported", "instance", "arguments"]
    # A value's key, with `ti` for both names of the task instance; else a dotted name.
    name: str = ""
    # The key under which the code took a value, or the object that led to it. Empty for an operator's `self`.
    key: str = ""
    # What `*args` or a tuple holds.
    items: tuple[Held | None, ...] = ()


CONTEXT = Held("context")
OPERATOR = Held("value", "task")
_LEADS_TO = {("ti", "task"): "task", ("task", "dag"): "dag"}
_LOOKUPS = ("get", "pop")


def value_under(key: str) -> Held:
    return Held("value", "ti" if key == "task_instance" else key, key)


def result_key(call: ast.Call) -> str:
    """Under this, `HeldValues` is told what a call of the project's function gives."""
    return f"result {call.lineno}:{call.col_offset}-{call.end_lineno}:{call.end_col_offset}"


def text_of(node: ast.AST | None) -> str | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return None


def lookup_in(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """The owner and the key of `owner[key]` or `owner.get(key)`."""
    match node:
        case ast.Subscript(owner, key, ast.Load()):
            return owner, key
        case ast.Call(ast.Attribute(owner, method), [key, *_]) if method in _LOOKUPS:
            return owner, key
    return None


class HeldValues:
    """For one function, given what its parameters and the attributes of `self` (as `self.name`) hold.

    A variable holds what was last assigned to it above the place where it is read.
    """

    def __init__(self, piece: Piece, bound: Mapping[str, Held]) -> None:
        self._function = piece.node
        self._outline = piece.source.outline
        self._bound = bound
        self._known: dict[ast.AST, Held | None] = {}

    def of(self, node: ast.AST) -> Held | None:
        if node not in self._known:
            # Also ends a circle of assignments.
            self._known[node] = None
            self._known[node] = self._evaluate(node)
        return self._known[node]

    def text(self, node: ast.AST) -> str | None:
        """Of a string, or of a name that is only ever given one."""
        scope = self._outline.scope_of[node].holder_of(node.id) if isinstance(node, ast.Name) else None
        if isinstance(node, ast.Name) and scope is self._outline.top:
            match scope.targets.get(node.id):
                case [target]:
                    return text_of(self._value_given_to(target))
        return text_of(node)

    def _evaluate(self, node: ast.AST) -> Held | None:
        if lookup := lookup_in(node):
            owner, key = self.of(lookup[0]), self.text(lookup[1])
            if owner == CONTEXT and key is not None:
                return value_under(key)
        match node:
            case ast.Name():
                return self._of_name(node)
            case ast.Attribute():
                return self._of_attribute(node)
            case ast.Call():
                return self._of_call(node)
            case ast.NamedExpr(value=value) | ast.Await(value=value):
                return self.of(value)
            case ast.BoolOp(ast.Or(), values):
                return next(filter(None, map(self.of, values)), None)
            case ast.IfExp(_, body, orelse):
                return self.of(body) or self.of(orelse)
            case ast.Dict([None], [value]) if self.of(value) == CONTEXT:
                return CONTEXT
        return None

    def _of_attribute(self, node: ast.Attribute) -> Held | None:
        if isinstance(node.value, ast.Name) and (stored := self._bound.get(f"{node.value.id}.{node.attr}")):
            return stored
        owner = self.of(node.value)
        if owner and owner.kind == "imported":
            return Held("imported", f"{owner.name}.{node.attr}")
        if owner and owner.kind == "value" and (owner.name, node.attr) in _LEADS_TO:
            return owner._replace(name=_LEADS_TO[owner.name, node.attr])
        return None

    def _of_call(self, node: ast.Call) -> Held | None:
        if result := self._bound.get(result_key(node)):
            return result
        name = last_name(node.func)
        if name in ("get_current_context", "get_template_context"):
            return CONTEXT
        if name == "cast" and len(node.args) == 2:
            return self.of(node.args[1])
        if name in ("dict", "copy", "deepcopy") and not node.keywords:
            copied = node.args[0] if node.args else getattr(node.func, "value", None)
            if copied and self.of(copied) == CONTEXT:
                return CONTEXT
        called = self.of(node.func)
        if called and called.kind == "imported":
            return Held("instance", called.name)
        if isinstance(node.func, ast.Attribute) and name == "get_connection":
            hook = self.of(node.func.value)
            if hook and hook.kind == "instance":
                return Held("instance", f"{hook.name}.{name}")
        return None

    def _of_name(self, node: ast.Name) -> Held | None:
        scope = self._outline.scope_of[node].holder_of(node.id)
        if scope is None:
            return None
        if imported := self._outline.imported_name(node):
            return Held("imported", imported) if imported.partition(".")[0] == "airflow" else None
        for target in reversed(self._targets_before(node, scope)):
            value = self._value_given_to(target)
            if value is None:
                return self._unpacked_into(target)
            is_placeholder = isinstance(value, ast.Constant) and value.value is None
            if not is_placeholder:
                return self.of(value)
        if scope.node is self._function and node.id in self._bound:
            return self._bound[node.id]
        return self._of_annotated(node.id, scope)

    def _targets_before(self, node: ast.Name, scope: Bindings) -> list[ast.Name]:
        targets = scope.targets.get(node.id, [])
        if self._runs_later(node, scope):
            return targets
        before = []
        for target in targets:
            # In `x = f(x)`, the `x` that is read is the earlier one.
            last = self._value_given_to(target) or target
            is_above = (last.end_lineno or 0, last.end_col_offset or 0) <= (node.lineno, node.col_offset)
            if is_above or isinstance(self._outline.parent_of[target], ast.comprehension):
                before.append(target)
        return before

    def _runs_later(self, node: ast.Name, scope: Bindings) -> bool:
        inner: Bindings | None = self._outline.scope_of[node]
        while inner and inner is not scope:
            if inner.node in self._outline.qualname_of:
                return True
            inner = inner.parent
        return False

    def _value_given_to(self, target: ast.Name) -> ast.expr | None:
        parent = self._outline.parent_of[target]
        match parent:
            case ast.Assign(value=value) | ast.NamedExpr(value=value) | ast.withitem(context_expr=value):
                return value
            case ast.AnnAssign():
                return parent.value
            case ast.Tuple(names):
                match self._outline.parent_of[parent]:
                    case ast.Assign(value=ast.Tuple(values)) if len(values) == len(names):
                        return values[names.index(target)]
        return None

    def _unpacked_into(self, target: ast.Name) -> Held | None:
        names = self._outline.parent_of[target]
        match names, self._outline.parent_of.get(names):
            case ast.Tuple(elts), ast.Assign(value=ast.Call() as call):
                if (held := self.of(call)) and len(held.items) == len(elts):
                    return held.items[elts.index(target)]
        return None

    def _of_annotated(self, name: str, scope: Bindings) -> Held | None:
        """A parameter that is declared to be the context or a hook."""
        signature = getattr(scope.node, "args", None)
        for parameter in [*signature.args, *signature.kwonlyargs] if signature else ():
            if parameter.arg != name or parameter.annotation is None:
                continue
            declared = self._outline.imported_name(parameter.annotation) or ""
            if declared.startswith("airflow.") and declared.endswith(".Context"):
                return CONTEXT
            if declared.startswith("airflow.") and declared.endswith("Hook"):
                return Held("instance", declared)
        return None
