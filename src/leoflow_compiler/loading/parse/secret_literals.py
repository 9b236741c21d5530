"""In a module that git ignores, any text may be a secret, so each becomes a run-time value."""

from __future__ import annotations

import ast
from typing import Any

from leoflow_compiler.loading.parse.nodes import guard_name

# What names something rather than holds a value.
_NAMING_FIELDS = frozenset({"keys", "slice", "annotation", "returns", "pattern", "format_spec"})


def hide_literals(node: Any) -> Any:
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    if is_text or isinstance(node, ast.JoinedStr):
        guard = ast.copy_location(ast.Name(guard_name("secret_literal"), ast.Load()), node)
        return ast.copy_location(ast.Call(guard, [node], []), node)
    if _is_for_python_itself(node):
        return node
    for name, child in ast.iter_fields(node):
        if name in _NAMING_FIELDS:
            continue
        if isinstance(child, list):
            for index, item in enumerate(child):
                if isinstance(item, ast.AST):
                    child[index] = hide_literals(item)
        elif isinstance(child, ast.AST):
            setattr(node, name, hide_literals(child))
    return node


def _is_for_python_itself(node: ast.AST) -> bool:
    """A docstring, or an assignment such as that of `__all__`."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "").startswith("__")
