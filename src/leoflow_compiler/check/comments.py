"""Reads the `# leoflow: ignore[rule]` comments of a Python file, and the lines that each one covers."""

from __future__ import annotations

import contextlib
import importlib.util
import io
import os
import re
import tokenize
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.config.model import Config

_MARKER = b"leoflow:"
_COMMENT = re.compile(r"#\s*leoflow:\s*ignore\b(?:\s*\[([^\]]*)\])?")
_NAME = re.compile(r"[^,\s]+")
_LAYOUT = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


class Comments(NamedTuple):
    # Each rule as it was written, and where. The name is empty for a comment that gives none.
    names: tuple[tuple[str, Span], ...] = ()
    by_line: Mapping[int, frozenset[str]] = {}


def ignore_comments(file: str, config: Config) -> Comments:
    if config.overlay and (unsaved := config.overlay.get(os.path.realpath(file))) is not None:
        return _comments(file, unsaved.encode("latin-1"))
    try:
        status = os.stat(archives.on_disk(file))
        return _on_disk(file, status.st_ctime_ns, status.st_size) if file.endswith(".py") else Comments()
    except OSError:
        return Comments()


@lru_cache(maxsize=1024)
def _on_disk(file: str, *version: int) -> Comments:
    with archives.open_binary(file) as stream:
        return _comments(file, stream.read())


def _comments(file: str, source: bytes) -> Comments:
    if _MARKER not in source:
        return Comments()
    names: list[tuple[str, Span]] = []
    by_line: dict[int, frozenset[str]] = {}
    # A file that Python can't read has an error of its own.
    with contextlib.suppress(SyntaxError, UnicodeError, tokenize.TokenError):
        for lines, comments in _statements(importlib.util.decode_source(source)):
            if written := [name for comment in comments for name in _names(file, comment)]:
                names += written
                by_line |= dict.fromkeys(lines, frozenset(name for name, _ in written))
    return Comments(tuple(names), by_line)


def _statements(text: str) -> Iterator[tuple[range, list[tokenize.TokenInfo]]]:
    """The lines of each statement or block's header, with its decorators and the comments just above it."""
    first, opening = 0, ""
    comments: list[tokenize.TokenInfo] = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        line = token.start[0]
        if token.type == tokenize.COMMENT:
            comments.append(token)
            first = first or line
        elif token.type == tokenize.NEWLINE and opening == "@":
            opening = ""
        elif token.type == tokenize.NEWLINE or (
            token.type in _LAYOUT and not (opening or token.line.strip())
        ):
            yield range(first or line, line + 1), comments
            first, opening, comments = 0, "", []
        elif token.type not in _LAYOUT:
            first, opening = first or line, opening or token.string


def _names(file: str, comment: tokenize.TokenInfo) -> Iterator[tuple[str, Span]]:
    line, offset = comment.start
    for found in _COMMENT.finditer(comment.string):
        names = list(_NAME.finditer(comment.string, *found.span(1))) if found[1] else []
        for name in names or [found]:
            span = Span(file, line, offset + name.start() + 1, line, offset + name.end() + 1)
            yield name[0] if names else "", span
