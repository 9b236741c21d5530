"""Lays out one level in columns, by Sugiyama's method.

Pixels are left to the browser, which knows the width of text and which groups are open.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from leoflow_compiler.tools.page.graph import Edge, Graph
from leoflow_compiler.tools.page.levels import Level
from leoflow_compiler.tools.page.untangle import untangled

# An edge across more columns is drawn as an arc, so that the work per edge is bounded.
_LONGEST_LANE = 40


class Cell(NamedTuple):
    """A place in a column: a node's, or a lane that keeps room for edges to pass."""

    node: int | None
    column: int
    row: float = 0


@dataclass
class Layout:
    """Cells are named by their index in `cells`."""

    cells: list[Cell] = field(default_factory=list)
    # Cells in neighbouring columns that an edge joins.
    joins: list[tuple[int, int]] = field(default_factory=list)
    # The cells of each connected part. Parts are stacked from top to bottom.
    bands: list[list[int]] = field(default_factory=list)
    # The lanes of each edge, by "START>END". An end outside the level is left empty.
    routes: dict[str, list[int]] = field(default_factory=dict)


def lay_out(level: Level) -> Layout:
    cells = _Cells(level)
    layout = cells.layout
    graph = Graph(len(layout.cells), layout.joins)
    columns = [cell.column for cell in layout.cells]
    # Arcs have no lanes, yet their ends belong together.
    bands = Graph(len(layout.cells), [*layout.joins, *cells.arcs]).parts()
    for band in bands:
        for index, row in untangled(band, columns, graph).items():
            layout.cells[index] = layout.cells[index]._replace(row=row)
    layout.bands = sorted(bands, key=len, reverse=True)
    return layout


class _Cells:
    """Gives each member a column, and each edge its lanes."""

    def __init__(self, level: Level) -> None:
        cell_of = {node: cell for cell, node in enumerate(level.members)}
        edges = [(cell_of[start], cell_of[end]) for start, end in sorted(level.edges)]
        graph = Graph(len(level.members), edges)
        self._columns = _columns_of(graph)
        self._lanes: dict[Hashable, int] = {}
        self._joins: set[tuple[int, int]] = set()
        self.arcs: list[Edge] = []
        self.layout = Layout([Cell(node, self._columns[cell]) for node, cell in cell_of.items()])

        routes = self.layout.routes
        leaving = Counter(start for start, _ in edges)
        arriving = Counter(end for _, end in edges)
        for start, end in edges:
            lanes = self._route(start, end, leaving[start] >= arriving[end])
            if lanes:
                routes[f"{level.members[start]}>{level.members[end]}"] = lanes
            elif self._columns[end] != self._columns[start] + 1:
                self.arcs.append((start, end))
        for band in graph.parts():
            width = max(self._columns[cell] for cell in band) + 1
            for cell in band:
                node, column = level.members[cell], self._columns[cell]
                if node in level.entries:
                    routes[f">{node}"] = self._lanes_for(("into", cell), range(column))
                    self._join([*routes[f">{node}"], cell])
                if node in level.exits:
                    routes[f"{node}>"] = self._lanes_for(("from", cell), range(column + 1, width))
                    self._join([cell, *routes[f"{node}>"]])
        self.layout.joins = sorted(self._joins)

    def _route(self, start: int, end: int, start_is_busier: bool) -> list[int]:
        first, last = self._columns[start], self._columns[end]
        if first > last:
            # Groups and DAGs can form a circle. The edge that closes it runs back beside both its ends.
            lanes = self._lanes_for(("back", start, end), range(last, first + 1))
            if lanes:
                self._join(lanes)
                self._join([end, lanes[1]])
                self._join([lanes[-2], start])
            return lanes[::-1]
        # Edges share the lanes of their busier end, so that a fan is one bundle.
        owner = ("from", start) if start_is_busier else ("into", end)
        lanes = self._lanes_for(owner, range(first + 1, last))
        if len(lanes) == last - first - 1:
            self._join([start, *lanes, end])
        return lanes

    def _lanes_for(self, owner: Hashable, columns: range) -> list[int]:
        if len(columns) > _LONGEST_LANE:
            return []
        for column in columns:
            if (owner, column) not in self._lanes:
                self._lanes[owner, column] = len(self.layout.cells)
                self.layout.cells.append(Cell(None, column))
        return [self._lanes[owner, column] for column in columns]

    def _join(self, cells: list[int]) -> None:
        self._joins.update(pairwise(cells))


def _columns_of(graph: Graph) -> list[int]:
    order = graph.forward_order()
    place_of = {node: place for place, node in enumerate(order)}
    # An edge that closes a circle counts as if it pointed the other way.
    forward = []
    for start in graph.nodes:
        for end in graph.children[start]:
            forward.append((start, end) if place_of[start] < place_of[end] else (end, start))
    acyclic = Graph(len(order), forward)
    columns = [0] * len(order)
    for node in order:
        for child in acyclic.children[node]:
            columns[child] = max(columns[child], columns[node] + 1)
    # A node with more edges out than in moves up to its children, which shortens its edges.
    for node in reversed(order):
        if len(acyclic.children[node]) > len(acyclic.parents[node]):
            columns[node] = min(columns[child] for child in acyclic.children[node]) - 1
    return columns
