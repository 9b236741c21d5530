"""Places in source files, and the place of a running instruction."""

from __future__ import annotations

from collections.abc import Sequence
from types import CodeType
from typing import Any, NamedTuple


class Place(NamedTuple):
    """As CPython counts: lines from 1, columns in UTF-8 bytes from 0."""

    file: str
    line: int = 1
    column: int = 0
    end_line: int = 1
    end_column: int = 0


class Line(NamedTuple):
    file: str
    number: int


class Handler(NamedTuple):
    """An `except` clause that lets loading go on, or a `finally` that ends in a jump."""

    # The lines that it covers, and its own.
    first: int
    last: int
    line: int


def is_within(line: int, ranges: Sequence[tuple[int, int]]) -> bool:
    return any(first <= line <= last for first, last in ranges)


_POSITIONS_BY_ID: dict[int, tuple[CodeType, list[Any]]] = {}


def place_in(code: CodeType, instruction: int) -> Place:
    # Keyed by identity: hashing a code object takes as long as the code is.
    if id(code) not in _POSITIONS_BY_ID:
        _POSITIONS_BY_ID[id(code)] = (code, list(code.co_positions()))
    line, end_line, column, end_column = _POSITIONS_BY_ID[id(code)][1][max(instruction, 0) // 2]
    return Place(code.co_filename, line or 1, column or 0, end_line or line or 1, end_column or 0)
