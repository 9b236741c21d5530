"""Compiles Airflow DAG files to dag.json."""

from __future__ import annotations

# Not `typing`'s, since every command and every pytest run imports this module.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from leoflow_compiler.api import Dag, Diagnostic, Project, Task, UsageError, check_rule_snippets, load

__all__ = ["Dag", "Diagnostic", "Project", "Task", "UsageError", "check_rule_snippets", "load"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from leoflow_compiler import api

    return getattr(api, name)
