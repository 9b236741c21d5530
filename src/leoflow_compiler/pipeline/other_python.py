"""A file that fails under another Python than its project's may be sound."""

from __future__ import annotations

from dataclasses import replace

from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.project.dependencies.declared import Declared
from leoflow_compiler.project.dependencies.python_version import RUNNING
from leoflow_compiler.project.dependencies.synced import SYNC_HELP

_MAY_COME_OF_PYTHON = ("load-error", "syntax-error")


def with_python_help(found: Diagnostic, declared: Declared) -> Diagnostic:
    if declared.missing_python is None or found.rule not in _MAY_COME_OF_PYTHON:
        return found
    reason = f"the project needs Python {declared.missing_python}, and this was loaded under {RUNNING}"
    return replace(found, help=f"{reason}; {SYNC_HELP}. If it still fails: {found.help}")
