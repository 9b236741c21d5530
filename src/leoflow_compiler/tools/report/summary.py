"""The closing line of a command."""

from __future__ import annotations

from collections.abc import Sequence

from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.pipeline.results import Compilation


def summary(compilation: Compilation, diagnostics: Sequence[Diagnostic], outcome: str = "") -> str:
    dags = sum(len(result.dags) for result in compilation.files)
    errors = sum(found.severity == "error" for found in diagnostics)
    scope = f"Checked {counted(dags, 'DAG')} in {counted(len(compilation.files), 'file')}"
    if len(compilation.profiles) > 1:
        scope += f" and {len(compilation.profiles)} profiles"
    elif compilation.profile:
        scope += f" with the profile {compilation.profile}"
    if without_dag := len(compilation.files_without_dag):
        scope += f" ({without_dag} gave no DAG)"
    findings = f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}"
    if not diagnostics:
        findings = "no new problems" if compilation.accepted else "no problems"
    if compilation.accepted:
        findings += f" ({len(compilation.accepted)} accepted by the baseline)"
    return f"{scope}: {findings}. {outcome}".rstrip()
