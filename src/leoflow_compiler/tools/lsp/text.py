"""A file's text, with positions as Python counts them and as the editor does."""

from __future__ import annotations

import bisect
import io
import os
import re
import tokenize
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from leoflow_compiler.core.diagnostics import Span

# `str.splitlines`, which pygls uses, also splits at characters that end a line for neither of the two.
_LINE_END = re.compile(r"\r\n|\r|\n")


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
        start = self.offset_at(span.line, span.column)
        return start, max(start, self.offset_at(span.end_line, span.end_column))

    def between(self, start: int, end: int) -> types.Range:
        return types.Range(self.position_of(start), self.position_of(end))

    def range_of(self, span: Span) -> types.Range:
        return self.between(*self.offsets_of(span))

    def edit(self, start: int, end: int, new: str) -> types.TextEdit:
        return types.TextEdit(self.between(start, end), new)

    def edit_to(self, new: str) -> types.TextEdit:
        """From the first line that differs."""
        start = 0
        for following in self._starts[1:]:
            if not new.startswith(self.source[start:following], start):
                break
            start = following
        return self.edit(start, len(self.source), new[start:])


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
        "a".encode(encoding)
    except (SyntaxError, LookupError, UnicodeError):
        return "utf-8"
    return encoding
