"""Imports that a file keeps in their old spelling on purpose."""

from __future__ import annotations

import ast
import re

from leoflow_compiler.tools.fix.source import SourceText
from leoflow_compiler.tools.fix.tree import FUNCTIONS

_IMPORT_ERRORS = re.compile(r"\b(ImportError|ModuleNotFoundError|Exception|BaseException)\b")
_VERSION_TEST = re.compile(r"airflow_v|airflow.*version|\b__version__", re.IGNORECASE)


def is_fallback(source: SourceText, node: ast.AST) -> bool:
    """Whether the file picks this import by what is installed."""
    for above in source.tree.ancestors(node):
        if isinstance(above, FUNCTIONS):
            break
        if isinstance(above, ast.If) and _VERSION_TEST.search(ast.unparse(above.test)):
            return True
        for handler in above.handlers if isinstance(above, ast.Try) else ():
            caught = ast.unparse(handler.type) if handler.type else "BaseException"
            retries = any(isinstance(inner, ast.alias) for inner in ast.walk(handler))
            if (match := _IMPORT_ERRORS.search(caught)) and (retries or "Error" in match[0]):
                return True
    return False
