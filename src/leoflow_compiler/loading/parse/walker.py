"""Walks a syntax tree and replaces its nodes, noting facts on the way."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from leoflow_compiler.loading.parse.facts import Facts
from leoflow_compiler.loading.parse.nodes import (
    current_value,
)
from leoflow_compiler.loading.parse.raising import move_raise_into_else

_SKIPPED_FIELDS = frozenset({"ctx", "op", "ops", "annotation", "returns", "pattern", "type_params"})
_Node = TypeVar("_Node", bound=ast.AST)

# Each key ties together the guards of one expression or statement.
guard_keys = itertools.count()


class Walker:
    """Hands each node to the subclass's `on_<type>` method, and puts the result in the node's place."""

    _handlers: ClassVar[dict[type, Callable[..., ast.AST]]]

    def __init__(self) -> None:
        self.facts = Facts()
        self._functions: list[ast.FunctionDef | ast.AsyncFunctionDef] = []

    def __init_subclass__(cls) -> None:
        cls._handlers = {}
        for name in dir(cls):
            if name.startswith("on_"):
                node_type = getattr(ast, name.removeprefix("on_"))
                cls._handlers[node_type] = getattr(cls, name)

    def visit(self, node: ast.AST) -> Any:
        handler = self._handlers.get(type(node))
        if handler:
            return handler(self, node)
        return self._children(node)

    def _children(self, node: _Node, *skipped: str) -> _Node:
        for name in node._fields:
            if name in _SKIPPED_FIELDS or name in skipped:
                continue
            child = getattr(node, name, None)
            if type(child) is list:
                if child and type(child[-1]) is ast.Raise:
                    move_raise_into_else(child)
                for index, item in enumerate(child):
                    if isinstance(item, ast.AST):
                        child[index] = self.visit(item)
            elif isinstance(child, ast.AST):
                setattr(node, name, self.visit(child))
        return node

    def _test(self, node: ast.expr) -> ast.expr:
        """A condition is needed anyway, so it keeps Python's short circuit."""
        if isinstance(node, ast.BoolOp):
            node.values = [self._test(value) for value in node.values]
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._test(node.operand)
        else:
            return current_value(self.visit(node))
        return node

    def _conditional(self, node: ast.If | ast.While | ast.Assert | ast.IfExp) -> ast.AST:
        node.test = self._test(node.test)
        self._children(node, "test")
        # As for a loop: newer Pythons place the failure at the condition.
        return ast.copy_location(node, node.test)
