"""Whether code makes sure that something is there before it uses it."""

from __future__ import annotations

import ast
import re

from leoflow_compiler.analysis.held_values import text_of
from leoflow_compiler.loading.code.outline import DEFINITIONS, ModuleOutline
from leoflow_compiler.loading.parse.facts import last_name

_VERSION = re.compile(
    r"airflow_?(v_?)?[23]|airflow\w*version|airflow\.(__)?version|is_airflow", re.IGNORECASE
)
# A handler for any exception only hides the failure.
_EXPECTED = frozenset({"KeyError", "LookupError", "AttributeError", "ImportError", "ModuleNotFoundError"})
_EXITS = (ast.Return, ast.Raise, ast.Continue)


def is_guarded(node: ast.AST, name: str, outline: ModuleOutline) -> bool:
    """It follows a test for that name or for Airflow's version, or a missing name's error is caught."""
    for parent, child in outline.ancestors(node):
        if isinstance(parent, ast.Try) and _EXPECTED & _handled(parent) and child not in parent.finalbody:
            return True
        for test in _tests_before(child, parent):
            if _VERSION.search(ast.unparse(test)) or name in map(text_of, ast.walk(test)):
                return True
        if isinstance(parent, DEFINITIONS):
            break
    return False


def _handled(statement: ast.Try) -> set[str]:
    names: set[str] = set()
    for handler in statement.handlers:
        if handler.type and not isinstance(handler.body[-1], ast.Raise):
            names.update(map(last_name, ast.walk(handler.type)))
    return names


def _tests_before(child: ast.AST, parent: ast.AST) -> list[ast.expr]:
    tests = []
    if isinstance(parent, ast.If | ast.IfExp) and child is not parent.test:
        tests.append(parent.test)
    if isinstance(parent, ast.BoolOp) and isinstance(child, ast.expr):
        tests += parent.values[: parent.values.index(child)]
    body = getattr(parent, "body", None)
    if isinstance(body, list) and child in body:
        for earlier in body[: body.index(child)]:
            if isinstance(earlier, ast.If) and isinstance(earlier.body[-1], _EXITS):
                tests.append(earlier.test)
    return tests


def catches(node: ast.AST, error: str, outline: ModuleOutline) -> bool:
    """A handler around it names this very class."""
    for parent, child in outline.ancestors(node):
        if isinstance(parent, ast.Try) and child in parent.body and error in _handled(parent):
            return True
    return False


def has_fallback(node: ast.AST, other: str, outline: ModuleOutline) -> bool:
    """It is one alternative in an expression whose other alternative is the key or attribute `other`."""
    for parent, _ in outline.ancestors(node):
        if isinstance(parent, ast.stmt):
            break
        is_lookup = isinstance(parent, ast.Call) and last_name(parent.func) in ("get", "getattr")
        if other and (is_lookup or isinstance(parent, ast.BoolOp | ast.IfExp)):
            names = {text_of(part) or last_name(part) for part in ast.walk(parent)}
            if other in names:
                return True
    return False
