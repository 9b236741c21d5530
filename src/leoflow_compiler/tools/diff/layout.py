"""Normalised code has each statement on one line. This breaks them up, so that a line diff is of use."""

from __future__ import annotations

import re

STRING = re.compile(r"""('{3}|"{3}|'|")((?:\\.|(?!\1)[^\\])*+)\1""")
_STRING_OR_COMMA = re.compile(rf"{STRING.pattern}|, ")
_ESCAPE = re.compile(r"\\.")
_WIDEST = 120


def laid_out(code: str) -> str:
    lines = []
    for line in code.split("\n"):
        lines.append(STRING.sub(_as_lines, _broken_at_commas(line) if len(line) > _WIDEST else line))
    return "\n".join(lines)


def _broken_at_commas(line: str) -> str:
    margin = " " * (len(line) - len(line.lstrip()) + 4)
    return _STRING_OR_COMMA.sub(lambda found: found[0] if found[1] else f",\n{margin}", line)


def _as_lines(literal: re.Match[str]) -> str:
    """For a string that holds several lines, such as SQL."""
    text = _ESCAPE.sub(lambda escape: "\n" if escape[0] == "\\n" else escape[0], literal[2])
    if "\n" not in text.rstrip():
        return literal[0]
    return f'"""{text}"""'
