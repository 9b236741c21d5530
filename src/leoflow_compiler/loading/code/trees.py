"""Walks syntax trees several times as fast as `ast` does, by leaving out operators and contexts."""

from __future__ import annotations

import ast
from functools import cache
from typing import Any

_NEVER_NODES = frozenset(
    {"ctx", "op", "ops", "id", "attr", "arg", "asname", "module", "level", "kind", "type_comment"}
    | {"conversion", "is_async", "simple", "rest", "kwd_attrs"}
)


@cache
def _fields_with_nodes(kind: Any) -> tuple[str, ...]:
    if kind is ast.Constant:
        return ()
    return tuple(name for name in kind._fields if name not in _NEVER_NODES)


def children_of(node: ast.AST) -> list[ast.AST]:
    children = []
    kind: type = type(node)
    for name in _fields_with_nodes(kind):
        child = getattr(node, name, None)
        if type(child) is list:
            for item in child:
                if isinstance(item, ast.AST):
                    children.append(item)
        elif isinstance(child, ast.AST):
            children.append(child)
    return children


def nodes_in(tree: ast.AST) -> list[ast.AST]:
    """In the order of `ast.walk`."""
    nodes = [tree]
    for node in nodes:
        if type(node) is not ast.Name:
            nodes += children_of(node)
    return nodes
