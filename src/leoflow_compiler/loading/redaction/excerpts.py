"""A line of a file as a report may show it."""

from __future__ import annotations

import functools
import re

from leoflow_artifact import archives
from leoflow_compiler.loading.redaction.literals import LiteralSecret, literal_secrets
from leoflow_compiler.loading.redaction.patterns import (
    IN_CODE,
    IN_SETTINGS,
    IN_VALUE,
    STRING,
    find_known,
    find_secrets,
)

# By file: its lines, and their text. A report may show thousands of one file's lines.
_texts: dict[str, tuple[list[str], str]] = {}


def masked_line(file: str, number: int) -> str:
    """Each character of a secret becomes a star, so that columns still hold."""
    lines = archives.source_lines(file)
    line = "".join(lines[number - 1 : number]).rstrip()
    if not file.endswith(".py"):
        return _starred(line, [(match.start, match.end) for match in find_secrets(line, IN_SETTINGS)])
    return masked_code(_joined(file, lines), number, line)


def _joined(file: str, lines: list[str]) -> str:
    if file not in _texts or _texts[file][0] is not lines:
        _texts[file] = lines, "".join(lines)
    return _texts[file][1]


@functools.lru_cache(maxsize=16)
def _secrets_by_line(source: str) -> dict[int, list[LiteralSecret]]:
    by_line: dict[int, list[LiteralSecret]] = {}
    for secret in literal_secrets(source):
        for number in range(secret.node.lineno, (secret.node.end_lineno or 0) + 1):
            by_line.setdefault(number, []).append(secret)
    return by_line


def masked_code(source: str, number: int, line: str) -> str:
    """For a line of this Python source, which needn't be on disk."""
    stretches = [(match.start, match.end) for match in find_secrets(line, IN_CODE)]
    # These need no syntax tree, which a file with a syntax error lacks.
    for string in re.finditer(STRING, line):
        for match in find_secrets(string[0], IN_VALUE):
            stretches.append((string.start() + match.start, string.start() + match.end))
    for secret in _secrets_by_line(source).get(number, ()):
        found = [(match.start, match.end) for match in find_known(line, [secret.value])]
        if not found and secret.value == secret.node.value:
            # It is short, or is written with escapes or in several parts.
            start = secret.node.col_offset if number == secret.node.lineno else 0
            end = secret.node.end_col_offset if number == secret.node.end_lineno else None
            found = [(_column(line, start), _column(line, end))]
        stretches += found
    return _starred(line, stretches)


def _column(line: str, offset: int | None) -> int:
    return len(line.encode()[:offset].decode(errors="ignore"))


def _starred(line: str, stretches: list[tuple[int, int]]) -> str:
    for start, end in stretches:
        line = line[:start] + "*" * (end - start) + line[end:]
    return line
