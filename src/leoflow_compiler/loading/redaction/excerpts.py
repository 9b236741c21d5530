"""A line of a file as a report may show it."""

from __future__ import annotations

import re

from leoflow_artifact import archives
from leoflow_compiler.loading.redaction.literals import literal_secrets
from leoflow_compiler.loading.redaction.patterns import (
    IN_CODE,
    IN_SETTINGS,
    IN_VALUE,
    STRING,
    find_known,
    find_secrets,
)


def masked_line(file: str, number: int) -> str:
    """Each character of a secret becomes a star, so that columns still hold."""
    lines = archives.source_lines(file)
    line = "".join(lines[number - 1 : number]).rstrip()
    if not file.endswith(".py"):
        return _starred(line, [(match.start, match.end) for match in find_secrets(line, IN_SETTINGS)])
    return masked_code("".join(lines), number, line)


def masked_code(source: str, number: int, line: str) -> str:
    """For a line of this Python source, which needn't be on disk."""
    stretches = [(match.start, match.end) for match in find_secrets(line, IN_CODE)]
    # These need no syntax tree, which a file with a syntax error lacks.
    for string in re.finditer(STRING, line):
        for match in find_secrets(string[0], IN_VALUE):
            stretches.append((string.start() + match.start, string.start() + match.end))
    for secret in literal_secrets(source):
        if not secret.node.lineno <= number <= (secret.node.end_lineno or 0):
            continue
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
