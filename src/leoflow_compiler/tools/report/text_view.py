"""Diagnostics for people: the rule and message, the place, the source with carets, and the help."""

from __future__ import annotations

import linecache
from collections.abc import Iterator, Sequence
from typing import TextIO

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.paths import shown
from leoflow_compiler.tools.report import reach
from leoflow_compiler.tools.report.terminal import Piece, harmless, width, write_pieces

_STYLES = {"error": "bold red", "warning": "bold yellow"}
_FRAME = "bold blue"
_LONGEST_LINE = 160
# How much of a longer line is kept ahead of the carets.
_LEAD = 40


def write(diagnostics: Sequence[Diagnostic], stream: TextIO) -> None:
    if diagnostics:
        linecache.checkcache()
        write_pieces((piece for found in diagnostics for piece in _diagnostic(found)), stream)


def _diagnostic(found: Diagnostic) -> Iterator[Piece]:
    style = _STYLES[found.severity]
    yield from _labelled(f"{found.severity}[{found.rule}]", style, found.message, "bold")
    yield from _excerpt(found.span, "^", style)
    for note in found.notes:
        yield from _labelled("note", "bold green", note.message)
        yield from _excerpt(note.span, "-", _FRAME)
    if extent := reach.extent(found):
        yield from _labelled("note", "bold green", extent)
    if lines := reach.other_lines(found, shown):
        yield from _labelled("also", "bold green", "\n".join(lines))
    yield from _labelled("help", "bold cyan", found.help)
    yield "\n", ""


def _labelled(label: str, label_style: str, text: str, text_style: str = "") -> Iterator[Piece]:
    yield label, label_style
    # Later lines are indented, so that none can pass for a message of its own.
    yield ": " + "\n      ".join(map(harmless, text.split("\n"))), text_style
    yield "\n", ""


def _excerpt(span: Span, mark: str, style: str) -> Iterator[Piece]:
    # Imported late, since a run with no findings has no use for it.
    from leoflow_compiler.loading.redaction.excerpts import masked_line

    margin = " " * len(str(span.line))
    yield f"{margin}--> ", _FRAME
    yield f"{harmless(shown(span.file))}:{span.line}:{span.column}\n", ""
    # A bare Span(file) is about the whole file, which may be too large to read, or a named pipe.
    if span == Span(span.file) or not (line := masked_line(span.file, span.line)):
        return
    before, marked, after = _split(line, span)
    yield f"{margin} |\n{span.line} | ", _FRAME
    yield f"{before}{marked}{after}\n", ""
    yield f"{margin} | ", _FRAME
    yield " " * width(before) + mark * max(width(marked), 1), style
    yield f"\n{margin} |\n", _FRAME


def _split(line: str, span: Span) -> tuple[str, str, str]:
    """A span's first line: what lies before the span, in it, and after it."""
    start = max(span.column - 1, 0)
    end = max(span.end_column - 1, start) if span.end_line <= span.line else len(line)
    first = max(start - _LEAD, 0) if len(line) > _LONGEST_LINE else 0
    last = first + _LONGEST_LINE
    end = min(end, last)
    return (
        ("..." if first else "") + harmless(line[first:start]),
        harmless(line[start:end]),
        harmless(line[end:last]) + ("..." if len(line) > last else ""),
    )
