"""Imports that a file keeps in their old spelling on purpose."""

from __future__ import annotations

import re

import libcst as cst

from leoflow_compiler.tools.fix.source import SourceText

_IMPORT_ERRORS = re.compile(r"\b(ImportError|ModuleNotFoundError|Exception|BaseException)\b")
_VERSION_TEST = re.compile(r"airflow_v|airflow.*version|\b__version__", re.IGNORECASE)


def is_fallback(source: SourceText, node: cst.CSTNode) -> bool:
    """Whether the file picks this import by what is installed."""
    for above in source.ancestors(node):
        if isinstance(above, cst.FunctionDef):
            break
        if isinstance(above, cst.If) and _VERSION_TEST.search(source.code(above.test)):
            return True
        for handler in above.handlers if isinstance(above, cst.Try) else ():
            caught = source.code(handler.type) if handler.type else "BaseException"
            retries = any(handler in source.ancestors(alias) for alias in source.imports)
            if (match := _IMPORT_ERRORS.search(caught)) and (retries or "Error" in match[0]):
                return True
    return False
