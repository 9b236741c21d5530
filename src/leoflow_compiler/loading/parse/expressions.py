"""Rewrites expressions into calls of the shim's guards."""

from __future__ import annotations

import ast

from leoflow_artifact.airflow.airflow2.differences import NEW_DAG_ATTRIBUTES, NEW_TRIGGER_RULES
from leoflow_artifact.airflow.airflow2.table import TRIGGER_RULES
from leoflow_compiler.loading.parse.facts import last_name
from leoflow_compiler.loading.parse.nodes import (
    current_value,
    guard_call,
    placed_at,
    tuple_node,
)
from leoflow_compiler.loading.parse.purity import is_harmless
from leoflow_compiler.loading.parse.walker import Walker, guard_keys
from leoflow_shim.core.airflow_names import NEW_MEMBERS
from leoflow_shim.guards import library
from leoflow_shim.guards.descriptions import DESCRIBING

HOST_ATTRIBUTES = frozenset({"environ", "environb", "version_info", "platform"}).union(
    *library.HOST_ATTRIBUTES.values()
)
_WATCHED = HOST_ATTRIBUTES | library.INSTALLATION_ATTRIBUTES | library.STAT_ATTRIBUTES | {"age"}
_WATCHED |= {"f_back", "__class__", "__dict__"} | {rule.upper() for rule in TRIGGER_RULES}
_WATCHED |= DESCRIBING | {rule.upper() for rule in NEW_TRIGGER_RULES}
# Through these, code can get an absolute path in the checkout.
_HOLD_A_PLACE = frozenset({"__file__", "__path__", "__spec__", "__traceback__", "co_filename", "fileloc"})
GIVE_A_PLACE = _HOLD_A_PLACE | {"folder", "inspect", "getfile", "getsourcefile", "getabsfile", "findCaller"}
GIVE_A_PLACE |= {"getcwd", "cwd", "abspath", "realpath", "resolve", "absolute"}
GIVE_A_PLACE |= {"DAGS_FOLDER", "PLUGINS_FOLDER", "AIRFLOW_HOME"}
_COMPARISONS = {ast.Is: ("identity", True), ast.IsNot: ("identity", False)}
_COMPARISONS |= {ast.In: ("membership", True), ast.NotIn: ("membership", False)}


class ExpressionRewriter(Walker):
    """The half of `Rewriter` that handles expressions."""

    def on_Constant(self, node: ast.Constant) -> ast.AST:
        # As in `globals()["__file__"]`.
        if node.value in _HOLD_A_PLACE:
            self.facts.may_learn_its_place = True
        return node

    def on_Name(self, node: ast.Name) -> ast.AST:
        if node.id in GIVE_A_PLACE:
            self.facts.may_learn_its_place = True
            self.facts.uses_own_path |= node.id == "__file__"
        if node.id == "__name__" and isinstance(node.ctx, ast.Load):
            return guard_call("module_name", node, node)
        return node

    def on_Set(self, node: ast.Set) -> ast.AST:
        self._children(node)
        if all(isinstance(item, ast.Constant) for item in node.elts):
            return node
        return guard_call("set_display", node, *node.elts)

    def on_YieldFrom(self, node: ast.YieldFrom) -> ast.AST:
        node.value = guard_call("ordered", node.value, self.visit(node.value))
        return node

    def on_Starred(self, node: ast.Starred) -> ast.AST:
        self._children(node)
        if isinstance(node.ctx, ast.Load):
            node.value = guard_call("ordered", node.value, node.value)
        return node

    def on_Attribute(self, node: ast.Attribute, *, is_called: bool = False) -> ast.expr:
        if node.attr in GIVE_A_PLACE:
            self.facts.may_learn_its_place = True
        node.value = self.visit(node.value)
        if isinstance(node.ctx, ast.Load):
            if node.attr in _WATCHED or (node.attr in NEW_DAG_ATTRIBUTES and not is_called):
                return guard_call("attribute", node, node.value, node.attr)
            # The guard of a call looks at its receiver.
            if not is_called:
                node.value = current_value(node.value)
            if node.attr in NEW_MEMBERS:
                node.value = guard_call("reading_newer", node, node.value, node.attr)
            return node
        if last_name(node.value) != "self":
            node.value = guard_call("assigned_to", node.value, node.value)
        if node.attr in NEW_MEMBERS:
            node.value = guard_call("assigning_newer", node, node.value, node.attr)
        return node

    def on_Subscript(self, node: ast.Subscript) -> ast.AST:
        if last_name(node.slice) == "__name__":
            # As in `sys.modules[__name__]`, where the module's name is only a handle.
            self._children(node, "slice")
        else:
            self._children(node)
        node.value = current_value(node.value)
        return node

    def on_Call(self, node: ast.Call) -> ast.AST:
        self.facts.note_call(node)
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

    def on_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        parts = []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                value = self.visit(part.value)
                spec: object = ""
                if part.format_spec:
                    spec = self.visit(part.format_spec)
                parts.append(tuple_node(node, value, part.conversion, spec))
            else:
                parts.append(placed_at(node, part))
        return guard_call("fstring", node, *parts)

    def on_BinOp(self, node: ast.BinOp) -> ast.AST:
        # A long chain of `>>` nests to the left, so it is walked without recursion.
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        left: ast.expr = self.visit(chain[-1].left)
        for link in reversed(chain):
            link.left = left
            link.right = self.visit(link.right)
            if isinstance(link.op, ast.Add | ast.Sub | ast.Mult | ast.BitOr | ast.BitAnd):
                link.left = current_value(link.left)
                link.right = current_value(link.right)
            if isinstance(link.op, ast.Mod):
                left = guard_call("modulo", link, link.left, link.right)
            else:
                left = link
        return left

    def on_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self._children(node)
        if isinstance(node.op, ast.Not):
            return guard_call("negation", node, node.operand)
        return node

    def on_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        harmless = all(map(is_harmless, node.values[1:]))
        self._children(node)
        if not harmless:
            return node
        result = node.values[0]
        is_or = isinstance(node.op, ast.Or)
        for right in node.values[1:]:
            key = next(guard_keys)
            left = guard_call("left_operand", node, key, result, is_or)
            both = placed_at(node, ast.BoolOp(node.op, [left, right]))
            result = guard_call("boolean", node, key, is_or, both)
        return result

    def on_IfExp(self, node: ast.IfExp) -> ast.AST:
        if not (is_harmless(node.body) and is_harmless(node.orelse)):
            return self._conditional(node)
        self._children(node)
        key = next(guard_keys)
        nothing = placed_at(node, ast.Constant(None))
        condition = guard_call("condition", node, key, node.test)
        otherwise = guard_call("otherwise", node, key)
        when_true = placed_at(node, ast.IfExp(condition, node.body, nothing))
        when_false = placed_at(node, ast.IfExp(otherwise, node.orelse, nothing))
        return guard_call("conditional", node, key, when_true, when_false)

    def on_Compare(self, node: ast.Compare) -> ast.AST:
        if last_name(node.left) == "__name__" and isinstance(node.left, ast.Name):
            return self._children(node, "left")
        self._children(node)
        if len(node.ops) > 1 or type(node.ops[0]) not in _COMPARISONS:
            node.left = current_value(node.left)
            node.comparators = list(map(current_value, node.comparators))
            return node
        guard, expected = _COMPARISONS[type(node.ops[0])]
        return guard_call(guard, node, node.left, node.comparators[0], expected)

    def on_Dict(self, node: ast.Dict) -> ast.AST:
        self.facts.note_dict(node)
        self._children(node)
        if all(isinstance(key, ast.Constant) for key in node.keys):
            return node
        entries = []
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                # As in `{**other}`.
                entries.append(tuple_node(node, value))
            else:
                entries.append(tuple_node(node, key, value))
        return guard_call("dictionary", node, *entries)
