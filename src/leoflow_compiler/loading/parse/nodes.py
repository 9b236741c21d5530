"""Builds the syntax nodes that the rewriter inserts. Each takes its position from a `model` node."""

from __future__ import annotations

import ast
from typing import Any

LOAD = ast.Load()


def guard_name(guard: str) -> str:
    # Underscores at both ends, or a class body would mangle it.
    return f"__leoflow_{guard}__"


def placed_at(model: Any, node: Any) -> Any:
    node.lineno, node.col_offset = model.lineno, model.col_offset
    node.end_lineno, node.end_col_offset = model.end_lineno, model.end_col_offset
    return node


def _nodes(model: Any, items: tuple[Any, ...]) -> list[Any]:
    return [item if isinstance(item, ast.AST) else placed_at(model, ast.Constant(item)) for item in items]


def guard_call(guard: str, model: Any, *args: Any) -> Any:
    return placed_at(
        model, ast.Call(placed_at(model, ast.Name(guard_name(guard), LOAD)), _nodes(model, args), [])
    )


def tuple_node(model: Any, *items: Any) -> Any:
    return placed_at(model, ast.Tuple(_nodes(model, items), LOAD))


def current_value(node: Any) -> Any:
    """A collection that is read from somewhere may have turned unknown since it was put there."""
    stored = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    return guard_call("current", node, node) if stored else node
