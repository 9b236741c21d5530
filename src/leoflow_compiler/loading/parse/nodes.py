"""Builds the syntax nodes that the rewriter inserts. Each takes its position from a `model` node."""

from __future__ import annotations

import ast
from typing import Any, TypeVar

LOAD = ast.Load()

_Node = TypeVar("_Node", bound=ast.expr | ast.stmt)
_Located = ast.expr | ast.stmt | ast.pattern | ast.excepthandler


def guard_name(guard: str) -> str:
    # Underscores at both ends, or a class body would mangle it.
    return f"__leoflow_{guard}__"


def placed_at(model: _Located, node: _Node) -> _Node:
    node.lineno, node.col_offset = model.lineno, model.col_offset
    node.end_lineno, node.end_col_offset = model.end_lineno, model.end_col_offset
    return node


def _nodes(model: _Located, items: tuple[Any, ...]) -> list[ast.expr]:
    nodes = []
    for item in items:
        if not isinstance(item, ast.AST):
            item = placed_at(model, ast.Constant(item))
        nodes.append(item)
    return nodes


def guard_call(guard: str, model: _Located, *args: object) -> ast.expr:
    function = placed_at(model, ast.Name(guard_name(guard), LOAD))
    return placed_at(model, ast.Call(function, _nodes(model, args), []))


def tuple_node(model: _Located, *items: object) -> ast.expr:
    return placed_at(model, ast.Tuple(_nodes(model, items), LOAD))


def current_value(node: ast.expr) -> ast.expr:
    """A collection that is read from somewhere may have turned unknown since it was put there."""
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        return guard_call("current", node, node)
    return node
