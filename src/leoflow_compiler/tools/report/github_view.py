"""Diagnostics as GitHub Actions' annotations."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TextIO

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.paths import in_repository

_IN_TEXT = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_TEXT | str.maketrans({":": "%3A", ",": "%2C"})


def write(diagnostics: Sequence[Diagnostic], stream: TextIO) -> None:
    for found in diagnostics:
        given = {"title": f"leoflow ({found.rule})", **_place(found.span)}
        properties = ",".join(f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in given.items())
        notes = [f"{_file(note.span)}:{note.span.line}: {note.message}" for note in found.notes]
        text = "\n".join([found.message, *notes, f"help: {found.help}"])
        stream.write(f"::{found.severity} {properties}::{text.translate(_IN_TEXT)}\n")


def _file(span: Span) -> str:
    return in_repository(span.file, os.environ.get("GITHUB_WORKSPACE"))


def _place(span: Span) -> dict[str, object]:
    # GitHub drops an annotation that has columns and several lines.
    columns = {"col": span.column, "endColumn": span.end_column} if span.line == span.end_line else {}
    return {"file": _file(span), "line": span.line, "endLine": span.end_line, **columns}
