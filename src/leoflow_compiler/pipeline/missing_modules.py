"""Where a project states its packages, an import that nothing supplies is an error."""

from __future__ import annotations

from dataclasses import replace

from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.project.context import Context
from leoflow_compiler.project.dependencies.brought import may_be_brought


def as_error_if_missing(found: Diagnostic, context: Context) -> Diagnostic:
    """Decided after the load, since an error there cuts checks short, and this one can be ignored."""
    if not context.config.states_packages:
        return found
    for module in found.names("needed-module"):
        if not may_be_brought(module, context.declared, context.catalog, context.config.airflow_version):
            help = f"{found.help}; if the deployment supplies it, list it under `provided:`"
            return replace(found, severity="error", help=help)
    return found
