"""Diagnostics as GitHub Actions' annotations."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from typing import TextIO

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.paths import in_repository
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.tools.report import reach
from leoflow_compiler.tools.report.terminal import harmless

_IN_TEXT = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_TEXT | str.maketrans({":": "%3A", ",": "%2C"})
# Of each severity, GitHub keeps this many for a step and drops the rest without a word.
_MOST_ANNOTATIONS = 10


def write(diagnostics: Sequence[Diagnostic], stream: TextIO) -> None:
    counts: Counter[str] = Counter()
    for found in diagnostics:
        counts[found.severity] += 1
        notes = [f"{_file(note.span.file)}:{note.span.line}: {note.message}" for note in found.notes]
        if extent := reach.extent(found):
            notes.append(f"note: {extent}")
        notes += [f"also: {line}" for line in reach.other_lines(found, _file)]
        text = "\n".join([found.message, *notes, f"help: {found.help}"])
        if counts[found.severity] <= _MOST_ANNOTATIONS:
            stream.write(f"::{found.severity} {_properties(found)}::{text.translate(_IN_TEXT)}\n")
        else:
            line = f"{found.severity}[{found.rule}] {_file(found.file)}:{found.span.line}: {text}"
            # The runner takes `##[` for a command anywhere in a line.
            stream.write(harmless(line.replace("\n", "; ")).replace("##[", "## [") + "\n")
    left_out = []
    for severity, count in sorted(counts.items()):
        if count > _MOST_ANNOTATIONS:
            left_out.append(counted(count - _MOST_ANNOTATIONS, f"more {severity}"))
    if left_out:
        reason = f"GitHub shows {_MOST_ANNOTATIONS} annotations of each kind"
        stream.write(f"::notice title=leoflow::{reason}. This step's log has {' and '.join(left_out)}.\n")


def _properties(found: Diagnostic) -> str:
    given = {"title": f"leoflow ({found.rule})", **_place(found.span)}
    return ",".join(f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in given.items())


def _file(path: str) -> str:
    return in_repository(path, os.environ.get("GITHUB_WORKSPACE"))


def _place(span: Span) -> dict[str, object]:
    # GitHub drops an annotation that has columns and several lines.
    columns = {"col": span.column, "endColumn": span.end_column} if span.line == span.end_line else {}
    return {"file": _file(span.file), "line": span.line, "endLine": span.end_line, **columns}
