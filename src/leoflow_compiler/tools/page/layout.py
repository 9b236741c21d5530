"""Lays out one level in columns, with igraph's Sugiyama layout.

Pixels are left to the browser, which knows the width of text and which groups are open.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import igraph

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
    graph = igraph.Graph(len(layout.cells), layout.joins, directed=True)
    columns = [cell.column for cell in layout.cells]
    rows = [row for row, _ in graph.layout_sugiyama(layers=columns).coords]
    rows = untangled(columns, rows, layout.joins)
    for index, cell in enumerate(layout.cells):
        layout.cells[index] = cell._replace(row=rows[index])
    # Arcs have no lanes, yet their ends belong together.
    graph.add_edges(cells.edges)
    layout.bands = sorted(graph.connected_components("weak"), key=len, reverse=True)
    return layout


class _Cells:
    """Gives each member a column, and each edge its lanes."""

    def __init__(self, level: Level) -> None:
        cell_of = {node: cell for cell, node in enumerate(level.members)}
        self.edges = [(cell_of[start], cell_of[end]) for start, end in sorted(level.edges)]
        graph = igraph.Graph(len(level.members), self.edges, directed=True)
        self._columns = _columns_of(graph)
        self._lanes: dict[Hashable, int] = {}
        self._joins: set[tuple[int, int]] = set()
        self.layout = Layout([Cell(node, self._columns[cell]) for node, cell in cell_of.items()])

        routes = self.layout.routes
        leaving = Counter(start for start, _ in self.edges)
        arriving = Counter(end for _, end in self.edges)
        for start, end in self.edges:
            lanes = self._route(start, end, leaving[start] >= arriving[end])
            if lanes:
                routes[f"{level.members[start]}>{level.members[end]}"] = lanes
        for band in graph.connected_components("weak"):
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


def _columns_of(graph: igraph.Graph) -> list[int]:
    """igraph would choose the columns too, but the lanes must be known before it orders them."""
    edges = graph.get_edgelist()
    for index in graph.feedback_arc_set(method="eades"):
        edges[index] = edges[index][::-1]
    acyclic = igraph.Graph(graph.vcount(), edges, directed=True)
    order, children = acyclic.topological_sorting(), acyclic.get_adjlist()
    columns = [0] * graph.vcount()
    for node in order:
        for child in children[node]:
            columns[child] = max(columns[child], columns[node] + 1)
    # A node with more edges out than in moves up to its children, which shortens its edges.
    for node in reversed(order):
        if len(children[node]) > acyclic.indegree(node):
            columns[node] = min(columns[child] for child in children[node]) - 1
    return columns
