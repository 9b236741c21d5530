"""How far a finding extends, as every view words it."""

from __future__ import annotations

from collections.abc import Callable

from leoflow_compiler.core.diagnostics import Diagnostic, Note
from leoflow_compiler.core.plurals import counted

_MOST_LISTED = 5


def extent(found: Diagnostic) -> str:
    """Empty for a finding of one DAG file in a project without profiles."""
    reach = found.reach
    if reach is None:
        return ""
    parts = []
    if len(reach.dag_files) > 1:
        files = counted(len(reach.dag_files), "file")
        parts.append(f"reached by {counted(reach.dags, 'DAG')} in {files}" if reach.dags else f"in {files}")
    if reach.in_every_profile:
        count = len(reach.profiles)
        parts.append("in both profiles" if count == 2 else f"in all {count} profiles")
    elif reach.profiles:
        noun = "profile" if len(reach.profiles) == 1 else "profiles"
        parts.append(f"in the {noun} {', '.join(reach.profiles)}")
    return ", ".join(parts)


def others(found: Diagnostic) -> tuple[Note, ...]:
    return found.reach.others if found.reach else ()


def other_lines(found: Diagnostic, shown: Callable[[str], str]) -> list[str]:
    """The first few findings that this one stands for, each with what sets it apart."""
    lines = []
    for message, span in others(found)[:_MOST_LISTED]:
        parts = []
        if span != found.span:
            parts.append(f"{shown(span.file)}:{span.line}:{span.column}")
        if message != found.message:
            parts.append(message)
        lines.append(": ".join(parts))
    if left := len(others(found)) - len(lines):
        lines.append(f"and {left} more, which `--format json` lists")
    return lines
