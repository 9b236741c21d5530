"""Orders the cells of each column so that few edges cross, by the barycentre method."""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from leoflow_compiler.tools.page.graph import Edge, Graph

# By cell.
Rows: TypeAlias = dict[int, float]
_SWEEPS = 8


def untangled(band: Sequence[int], columns: Sequence[int], graph: Graph) -> Rows:
    """Starts from the band's own order. Each column is centred on row 0."""
    cells_by_column: dict[int, list[int]] = defaultdict(list)
    for cell in band:
        cells_by_column[columns[cell]].append(cell)
    rows: Rows = {}
    for cells in cells_by_column.values():
        for place, cell in enumerate(cells):
            rows[cell] = place - len(cells) // 2
    joins = [(cell, child) for cell in band for child in graph.children[cell]]

    best, fewest = rows, crossings(columns, rows, joins)
    for sweep in range(_SWEEPS):
        if fewest == 0:
            break
        backwards = sweep % 2 == 1
        rows = dict(rows)
        for column in sorted(cells_by_column, reverse=backwards):
            _sort_column(cells_by_column[column], rows, graph.children if backwards else graph.parents)
        count = crossings(columns, rows, joins)
        if count < fewest:
            best, fewest = rows, count
    return best


def crossings(columns: Sequence[int], rows: Mapping[int, float], joins: Iterable[Edge]) -> int:
    count = 0
    ends_by_column: dict[int, list[float]] = defaultdict(list)
    for start, end in sorted(joins, key=lambda join: (rows[join[0]], rows[join[1]])):
        ends = ends_by_column[columns[start]]
        place = bisect.bisect(ends, rows[end])
        count += len(ends) - place
        ends.insert(place, rows[end])
    return count


def _sort_column(cells: list[int], rows: Rows, neighbours: list[list[int]]) -> None:
    """By the mean row of each cell's neighbours. A cell that has none keeps its row."""
    wishes = []
    for cell in cells:
        if others := neighbours[cell]:
            wishes.append((sum(rows[other] for other in others) / len(others), rows[cell], cell))
    free_rows = sorted(row for _, row, _ in wishes)
    for (_, _, cell), row in zip(sorted(wishes), free_rows, strict=True):
        rows[cell] = row
