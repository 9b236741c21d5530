"""Rewrites expressions into calls of the shim's guards, keeping positions, and notes facts on the way.

Python offers no hook for f-strings, `is`, `or` or a call's arguments, and a run-time value must pass
through them all without being mistaken for a concrete one.
"""

from __future__ import annotations

import ast
import itertools
from typing import Any

from leoflow_artifact.airflow.airflow2.table import TRIGGER_RULES
from leoflow_artifact.docstrings import normal_docstring
from leoflow_compiler.loading.parse.facts import Facts, FunctionFacts, last_name, note_in_function
from leoflow_compiler.loading.parse.nodes import (
    LOAD,
    current_value,
    guard_call,
    guard_name,
    placed_at,
    tuple_node,
)
from leoflow_compiler.loading.parse.purity import is_harmless
from leoflow_shim.guards import library

HOST_ATTRIBUTES = frozenset({"environ", "environb", "version_info", "platform"}).union(
    *library.HOST_ATTRIBUTES.values()
)
_WATCHED = HOST_ATTRIBUTES | library.INSTALLATION_ATTRIBUTES | library.STAT_ATTRIBUTES | {"age"}
_WATCHED |= {"f_back", "__class__", "__dict__"} | {rule.upper() for rule in TRIGGER_RULES}
_SKIPPED_FIELDS = frozenset({"ctx", "op", "ops", "annotation", "returns", "pattern", "type_params"})
_COMPARISONS = {ast.Is: ("identity", True), ast.IsNot: ("identity", False)}
_COMPARISONS |= {ast.In: ("membership", True), ast.NotIn: ("membership", False)}
_keys = itertools.count()


def _captured_names(pattern: ast.pattern) -> list[str]:
    names = (getattr(part, "name", None) or getattr(part, "rest", None) for part in ast.walk(pattern))
    return sorted(set(filter(None, names)))


def _recapture(model: Any, key: int, name: str) -> Any:
    value = guard_call("captured", model, key, name, placed_at(model, ast.Name(name, LOAD)))
    return placed_at(model, ast.NamedExpr(placed_at(model, ast.Name(name, ast.Store())), value))


class Rewriter:
    """Rewrites one file's tree in place. New nodes keep the source's positions, so errors point at it."""

    def __init__(self) -> None:
        self.facts = Facts()
        self._functions: list[FunctionFacts] = []

    def visit(self, node: Any) -> Any:
        handler = _HANDLERS.get(type(node))
        return handler(self, node) if handler else self._children(node)

    def _children(self, node: Any, *skipped: str) -> Any:
        for name in node._fields:
            if name in _SKIPPED_FIELDS or name in skipped:
                continue
            child = getattr(node, name, None)
            if type(child) is list:
                child[:] = [self.visit(item) if isinstance(item, ast.AST) else item for item in child]
            elif isinstance(child, ast.AST):
                setattr(node, name, self.visit(child))
        return node

    def _test(self, node: Any) -> Any:
        """A condition is needed anyway, so it keeps Python's short circuit."""
        if isinstance(node, ast.BoolOp):
            node.values = [self._test(value) for value in node.values]
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._test(node.operand)
        else:
            return current_value(self.visit(node))
        return node

    def _note(self, node: ast.Call | ast.Subscript | ast.Assign) -> None:
        if self._functions:
            note_in_function(self._functions[-1], node)

    def on_Constant(self, node: ast.Constant) -> Any:
        return node

    def on_Name(self, node: ast.Name) -> Any:
        self.facts.uses_own_path |= node.id == "__file__"
        reads_name = node.id == "__name__" and isinstance(node.ctx, ast.Load)
        return guard_call("module_name", node, node) if reads_name else node

    def on_Module(self, node: Any) -> Any:
        first = node.body[0] if node.body else None
        if (
            isinstance(first, ast.Expr)
            and isinstance(first.value, ast.Constant)
            and type(first.value.value) is str
        ):
            first.value.value = normal_docstring(first.value.value)
        return self._children(node)

    def on_ClassDef(self, node: Any) -> Any:
        self.on_Module(node)
        self.facts.decorators += [(item.lineno, item.end_lineno) for item in node.decorator_list]
        bases = set(map(last_name, getattr(node, "bases", ())))
        # Such an enum converts each value as the class is made.
        if bases & {"StrEnum", "IntEnum"} or ("Enum" in bases and bases & {"str", "int"}):
            for member in node.body:
                if isinstance(member, ast.Assign):
                    member.value = guard_call("enum_value", member.value, member.value)
            node.decorator_list.append(placed_at(node, ast.Name(guard_name("enum_members"), LOAD)))
        node.decorator_list = [guard_call("decorator", item, item) for item in node.decorator_list]
        return node

    def on_FunctionDef(self, node: Any) -> Any:
        first = min((item.lineno for item in node.decorator_list), default=node.lineno)
        self.facts.functions[first] = function = FunctionFacts(node)
        self._functions.append(function)
        self.on_ClassDef(node)
        self._functions.pop()
        return node

    on_AsyncFunctionDef = on_FunctionDef

    def on_Return(self, node: ast.Return) -> Any:
        self._children(node)
        if node.value and self._functions and self._functions[-1].node.name == "__repr__":
            node.value = guard_call("represented", node.value, node.value)
        return node

    def on_Import(self, node: Any) -> Any:
        self.facts.note_import(node, bool(self._functions))
        return node

    on_ImportFrom = on_Import

    def on_Try(self, node: Any) -> Any:
        self.facts.note_try(node)
        return self._children(node)

    on_TryStar = on_Try

    def on_With(self, node: ast.With) -> Any:
        self.facts.note_with(node)
        self._children(node)
        for item in node.items:
            manager = item.context_expr
            item.context_expr = guard_call("managing", manager, manager, manager.lineno)
        return node

    def on_ExceptHandler(self, node: ast.ExceptHandler) -> Any:
        self._children(node)
        handled = node.type or placed_at(node, ast.Name("BaseException", LOAD))
        node.type = guard_call("exception_classes", handled, handled, node.lineno)
        return node

    def on_Raise(self, node: ast.Raise) -> Any:
        self._children(node)
        node.exc = node.exc and guard_call("raised", node.exc, node.exc)
        return node

    def on_If(self, node: Any) -> Any:
        node.test = self._test(node.test)
        # As for a loop: newer Pythons place the failure at the condition.
        return ast.copy_location(self._children(node, "test"), node.test)

    on_While = on_Assert = on_If

    def on_Match(self, node: ast.Match) -> Any:
        self._children(node)
        key = next(_keys)
        node.subject = guard_call("subject", node.subject, key, node.subject)
        for case in node.cases:
            if names := _captured_names(case.pattern):
                # A tuple is true, so this only assigns each name anew, before the case's own guard.
                assigning = tuple_node(case.pattern, *(_recapture(case.pattern, key, name) for name in names))
                both = ast.BoolOp(ast.And(), [assigning, case.guard]) if case.guard else assigning
                case.guard = placed_at(case.pattern, both)
        return node

    def on_Set(self, node: ast.Set) -> Any:
        self._children(node)
        if all(isinstance(item, ast.Constant) for item in node.elts):
            return node
        return guard_call("set_display", node, *node.elts)

    def on_YieldFrom(self, node: ast.YieldFrom) -> Any:
        node.value = guard_call("ordered", node.value, self.visit(node.value))
        return node

    def on_For(self, node: Any) -> Any:
        self._children(node, "ifs")
        node.iter = guard_call("ordered", node.iter, node.iter)
        # Python 3.15 places a loop's failure at what it loops over, and messages mustn't vary by version.
        return ast.copy_location(node, node.iter)

    def on_comprehension(self, node: ast.comprehension) -> Any:
        node.ifs = [self._test(test) for test in node.ifs]
        return self.on_For(node)

    def on_Starred(self, node: ast.Starred) -> Any:
        self._children(node)
        if isinstance(node.ctx, ast.Load):
            node.value = guard_call("ordered", node.value, node.value)
        return node

    def on_Expr(self, node: ast.Expr) -> Any:
        is_call = isinstance(node.value, ast.Call)
        self._children(node)
        if is_call:
            node.value = guard_call("discarded", node.value, node.value)
        return node

    def on_Assign(self, node: ast.Assign) -> Any:
        self._note(node)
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

    def on_AugAssign(self, node: ast.AugAssign) -> Any:
        self._children(node)
        guard = {ast.Mod: "modulo", ast.Add: "add_in_place", ast.BitOr: "or_in_place"}.get(type(node.op))
        if not guard or not isinstance(node.target, ast.Name):
            node.value = (
                guard_call("added", node.value, node.value) if guard == "add_in_place" else node.value
            )
            return node
        before = placed_at(node.target, ast.Name(node.target.id, LOAD))
        return placed_at(node, ast.Assign([node.target], guard_call(guard, node, before, node.value)))

    def on_Attribute(self, node: ast.Attribute, *, is_called: bool = False) -> Any:
        node.value = self.visit(node.value)
        if isinstance(node.ctx, ast.Load):
            if node.attr in _WATCHED:
                return guard_call("attribute", node, node.value, node.attr)
            # The guard of a call looks at its receiver.
            node.value = node.value if is_called else current_value(node.value)
            return node
        if last_name(node.value) != "self":
            node.value = guard_call("assigned_to", node.value, node.value)
        return node

    def on_Subscript(self, node: ast.Subscript) -> Any:
        self._note(node)
        # As in `sys.modules[__name__]`, where the module's name is only a handle.
        self._children(node, *(["slice"] if last_name(node.slice) == "__name__" else []))
        node.value = current_value(node.value)
        return node

    def on_Call(self, node: ast.Call) -> Any:
        self.facts.note_call(node)
        self._note(node)
        callee = node.func
        if isinstance(callee, ast.Attribute):
            callee = self.on_Attribute(callee, is_called=True)
        else:
            callee = self.visit(callee)
        self._children(node, "func")
        if isinstance(callee, ast.Name) and callee.id == "vars" and len(node.args) == 1:
            # Without an argument it needs the caller's frame, so the call's own guard lets it pass.
            return guard_call("members", node, callee, node.args[0])
        if isinstance(callee, ast.Name) and callee.id == "dir":
            node.args = list(map(current_value, node.args))
        node.func = guard_call("call", callee, callee)
        for keyword in node.keywords:
            if keyword.arg is None:
                keyword.value = guard_call("keywords", keyword.value, keyword.value)
        return node

    def on_JoinedStr(self, node: ast.JoinedStr) -> Any:
        parts = []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                value = self.visit(part.value)
                spec = self.visit(part.format_spec) if part.format_spec else ""
                parts.append(tuple_node(node, value, part.conversion, spec))
            else:
                parts.append(placed_at(node, part))
        return guard_call("fstring", node, *parts)

    def on_BinOp(self, node: ast.BinOp) -> Any:
        # A long chain of `>>` nests to the left, so it is walked without recursion.
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        left = self.visit(chain[-1].left)
        for link in reversed(chain):
            link.left, link.right = left, self.visit(link.right)
            if isinstance(link.op, ast.Add | ast.Sub | ast.Mult | ast.BitOr | ast.BitAnd):
                link.left, link.right = current_value(link.left), current_value(link.right)
            left = guard_call("modulo", link, link.left, link.right) if isinstance(link.op, ast.Mod) else link
        return left

    def on_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self._children(node)
        return guard_call("negation", node, node.operand) if isinstance(node.op, ast.Not) else node

    def on_BoolOp(self, node: ast.BoolOp) -> Any:
        harmless = all(map(is_harmless, node.values[1:]))
        self._children(node)
        if not harmless:
            return node
        result, is_or = node.values[0], isinstance(node.op, ast.Or)
        for right in node.values[1:]:
            key = next(_keys)
            both = placed_at(
                node, ast.BoolOp(node.op, [guard_call("left_operand", node, key, result, is_or), right])
            )
            result = guard_call("boolean", node, key, is_or, both)
        return result

    def on_IfExp(self, node: ast.IfExp) -> Any:
        if not (is_harmless(node.body) and is_harmless(node.orelse)):
            return self.on_If(node)
        self._children(node)
        key, nothing = next(_keys), placed_at(node, ast.Constant(None))
        when_true = placed_at(
            node, ast.IfExp(guard_call("condition", node, key, node.test), node.body, nothing)
        )
        when_false = placed_at(node, ast.IfExp(guard_call("otherwise", node, key), node.orelse, nothing))
        return guard_call("conditional", node, key, when_true, when_false)

    def on_Compare(self, node: ast.Compare) -> Any:
        if last_name(node.left) == "__name__" and isinstance(node.left, ast.Name):
            return self._children(node, "left")
        self._children(node)
        if len(node.ops) > 1 or type(node.ops[0]) not in _COMPARISONS:
            node.left, node.comparators = current_value(node.left), [*map(current_value, node.comparators)]
            return node
        guard, expected = _COMPARISONS[type(node.ops[0])]
        return guard_call(guard, node, node.left, node.comparators[0], expected)

    def on_Dict(self, node: ast.Dict) -> Any:
        self.facts.note_dict(node)
        self._children(node)
        if all(isinstance(key, ast.Constant) for key in node.keys):
            return node
        pairs = zip(node.keys, node.values, strict=True)
        return guard_call(
            "dictionary", node, *(tuple_node(node, *([key] if key else []), value) for key, value in pairs)
        )


_HANDLERS = {
    getattr(ast, name[3:]): handler for name, handler in vars(Rewriter).items() if name.startswith("on_")
}
