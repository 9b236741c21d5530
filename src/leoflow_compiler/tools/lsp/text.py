"""A file's text, with positions as Python counts them and as the editor does."""

from __future__ import annotations

import bisect
import difflib
import io
import os
import re
import tokenize
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.workspace import PositionCodec

from leoflow_compiler.core.diagnostics import Span

# `str.splitlines`, which pygls uses, also splits at characters that end a line for neither of the two.
_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Splice(NamedTuple):
    """New text for what lies between two offsets."""

    start: int
    end: int
    new: str


class Text:
    """Offsets count characters of `source`."""

    def __init__(self, path: str, source: str, codec: PositionCodec) -> None:
        self.path = path
        self.source = source
        self._units = codec.client_num_units
        self._starts = [0, *(end.end() for end in _LINE_END.finditer(source))]
        self._lines = _LINE_END.split(source)
        first_end = _LINE_END.search(source)
        self.newline = first_end[0] if first_end else "\n"

    def offset_at(self, line: int, column: int = 1) -> int:
        """Both count from 1."""
        if line > len(self._lines):
            return len(self.source)
        index = max(line - 1, 0)
        if index == 0 and self.source.startswith("\ufeff"):
            column += 1
        return self._starts[index] + min(max(column - 1, 0), len(self._lines[index]))

    def offset_of(self, position: types.Position) -> int:
        if position.line >= len(self._lines):
            return len(self.source)
        offset, left = self._starts[position.line], position.character
        for character in self._lines[position.line]:
            left -= self._units(character)
            if left < 0:
                break
            offset += 1
        return offset

    def position_of(self, offset: int) -> types.Position:
        line = bisect.bisect_right(self._starts, offset) - 1
        return types.Position(line, self._units(self.source[self._starts[line] : offset]))

    def offsets_of(self, span: Span) -> tuple[int, int]:
        """A span that only names a line stands for the text of that line."""
        if span[1:] == (span.line, 1, span.line, 1):
            first = self.offset_at(span.line, len(self.indent_of(span.line)) + 1)
            return first, self.offset_at(span.line, len(self.source) + 1)
        start = self.offset_at(span.line, span.column)
        return start, max(start, self.offset_at(span.end_line, span.end_column))

    def indent_of(self, line: int) -> str:
        text = "".join(self._lines[line - 1 : line])
        return text.removesuffix(text.lstrip())

    def between(self, start: int, end: int) -> types.Range:
        return types.Range(self.position_of(start), self.position_of(end))

    def range_of(self, span: Span) -> types.Range:
        return self.between(*self.offsets_of(span))

    def edit(self, start: int, end: int, new: str) -> types.TextEdit:
        return types.TextEdit(self.between(start, end), new)

    def edits_to(self, new: str) -> list[types.TextEdit]:
        """Only of the lines that differ, so that the editor's cursor and marks stay in place."""
        old_lines, new_lines = _LINE.findall(self.source), _LINE.findall(new)
        starts = [*self._starts, len(self.source)]
        edits = []
        for change, first, last, *added in difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes():
            if change != "equal":
                edits.append(self.edit(starts[first], starts[last], "".join(new_lines[slice(*added)])))
        return edits


def encoded(path: str, source: str) -> bytes:
    """As the editor would save it."""
    data = source.encode(errors="replace")
    return source.encode(_encoding(path, data).removesuffix("-sig"), errors="replace")


def decoded(path: str, data: bytes) -> str:
    return data.decode(_encoding(path, data), errors="replace").removeprefix("\ufeff")


def saved_source(path: str) -> str:
    """Empty if it can't be read."""
    try:
        return decoded(path, Path(path).read_bytes()) if os.path.isfile(path) else ""
    except OSError:
        return ""


def _encoding(path: str, data: bytes) -> str:
    if not path.endswith(".py"):
        return "utf-8"
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
        "a".encode(encoding, errors="replace")
    except (SyntaxError, LookupError, UnicodeError):
        return "utf-8"
    return encoding
