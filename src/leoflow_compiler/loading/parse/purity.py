"""Which expressions the rewriter may evaluate in a branch that Python would skip."""

from __future__ import annotations

import ast

from leoflow_compiler.loading.parse.facts import last_name

# By name: functions and methods of text that change nothing.
_PURE_CALLS = frozenset(
    {"getenv", "str", "int", "float", "bool", "len", "Path", "timedelta", "loads", "dirname", "abspath"}
    | {"join", "format", "lower", "upper", "strip", "lstrip", "rstrip", "split", "startswith", "endswith"}
)


def is_harmless(node: ast.AST) -> bool:
    """It makes only pure calls and reads settings."""
    for part in ast.walk(node):
        if isinstance(part, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom):
            return False
        if (
            isinstance(part, ast.Call)
            and last_name(part.func) not in _PURE_CALLS
            and not _reads_setting(part)
        ):
            return False
    return True


def _reads_setting(call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute) or call.func.attr != "get":
        return False
    return last_name(call.func.value) in ("environ", "Variable", "conf")
