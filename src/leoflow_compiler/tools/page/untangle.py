"""Reorders columns to undo crossings. igraph leaves many where tasks have no children, even in a tree."""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

_SWEEPS = 5


def untangled(columns: Sequence[int], rows: list[float], joins: Sequence[tuple[int, int]]) -> list[float]:
    """Each cell's row, with no more crossings than `rows` has. Cells only swap rows within a column."""
    cells_by_column: dict[int, list[int]] = defaultdict(list)
    for cell, column in enumerate(columns):
        cells_by_column[column].append(cell)
    before: list[list[int]] = [[] for _ in columns]
    after: list[list[int]] = [[] for _ in columns]
    for start, end in joins:
        after[start].append(end)
        before[end].append(start)

    best, fewest = rows, crossings(columns, rows, joins)
    for sweep in range(_SWEEPS):
        if fewest == 0:
            break
        backwards = sweep % 2 == 1
        rows = list(rows)
        for column in sorted(cells_by_column, reverse=backwards):
            _sort_column(cells_by_column[column], rows, after if backwards else before)
        count = crossings(columns, rows, joins)
        if count < fewest:
            best, fewest = rows, count
    return best


def crossings(columns: Sequence[int], rows: Sequence[float], joins: Sequence[tuple[int, int]]) -> int:
    count = 0
    ends_by_column: dict[int, list[float]] = defaultdict(list)
    for start, end in sorted(joins, key=lambda join: (rows[join[0]], rows[join[1]])):
        ends = ends_by_column[columns[start]]
        place = bisect.bisect(ends, rows[end])
        count += len(ends) - place
        ends.insert(place, rows[end])
    return count


def _sort_column(cells: list[int], rows: list[float], neighbours: list[list[int]]) -> None:
    """By the mean row of each cell's neighbours. A cell that has none keeps its row."""
    movable = [cell for cell in cells if neighbours[cell]]
    free_rows = sorted(rows[cell] for cell in movable)
    movable.sort(key=lambda cell: (fmean([rows[other] for other in neighbours[cell]]), rows[cell]))
    for cell, row in zip(movable, free_rows, strict=True):
        rows[cell] = row
