"""Finds the conditions that only decide whether the file raises."""

from __future__ import annotations

import ast

from leoflow_compiler.loading.parse.facts import last_name
from leoflow_compiler.loading.parse.purity import is_harmless
from leoflow_shim.guards.library import LOG_METHODS

# Python itself catches these, so raising one is an answer.
_SIGNALS = frozenset({"StopIteration", "StopAsyncIteration", "AttributeError", "IndexError", "KeyError"})
_CONSTRUCTORS = ("__init__", "__post_init__", "__new__")


def passing_answer(node: ast.If | ast.Assert, function: str) -> bool | None:
    """What the condition must be for the file to go on. None if it may go on either way."""
    for part in ast.walk(node.test):
        # Taking one operand to pass may skip the others.
        if isinstance(part, ast.BoolOp) and any(isinstance(one, ast.NamedExpr) for one in ast.walk(part)):
            return None
    if isinstance(node, ast.Assert):
        return True
    if _only_raises(node.body, function):
        return False
    if _only_raises(node.orelse, function):
        return True
    return None


def move_raise_into_else(block: list[ast.stmt]) -> None:
    """Gives `if x: return x` and a `raise` after it the form that `passing_answer` knows."""
    start = len(block) - 1
    while start and _prepares_error(block[start - 1]):
        start -= 1
    if not start or not isinstance(last := block[start - 1], ast.If):
        return
    while len(last.orelse) == 1 and isinstance(last.orelse[0], ast.If) and _leaves(last.body):
        last = last.orelse[0]
    if _leaves(last.body) and not last.orelse:
        last.orelse = block[start:]
        del block[start:]


def _leaves(block: list[ast.stmt]) -> bool:
    return isinstance(block[-1], ast.Return | ast.Continue | ast.Break)


def _only_raises(block: list[ast.stmt], function: str) -> bool:
    if not block or not isinstance(last := block[-1], ast.Raise):
        return False
    raised = last.exc.func if isinstance(last.exc, ast.Call) else last.exc
    is_protocol = function.startswith("__") and function not in _CONSTRUCTORS
    if is_protocol and raised and last_name(raised) in _SIGNALS:
        return False
    return all(map(_prepares_error, block[:-1]))


def _prepares_error(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        return is_harmless(statement.value)
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return last_name(statement.value.func) in (*LOG_METHODS, "print")
    return False
