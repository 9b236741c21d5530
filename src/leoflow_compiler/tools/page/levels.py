"""Splits a chart into levels: its top, and the inside of each group.

Each level is laid out alone, with a group as one node. So folding a group changes sizes, but never an order.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from leoflow_compiler.tools.page.chart import Chart, Link, Node

# Fewer nodes than this read well in one column.
_SMALLEST_GRID = 12


@dataclass
class Level:
    members: list[int] = field(default_factory=list)
    edges: set[tuple[int, int]] = field(default_factory=set)
    # The members with an edge from outside the level, and those with an edge to outside it.
    entries: set[int] = field(default_factory=set)
    exits: set[int] = field(default_factory=set)


def levels_of(chart: Chart) -> dict[int | None, Level]:
    """By the node that holds the level. A grid's members need no layout, so it has none."""
    levels: dict[int | None, Level] = defaultdict(Level)
    for index, node in enumerate(chart.nodes):
        levels[node.parent].members.append(index)
    for link in chart.links:
        left, entered = _crossed(chart, link)
        if not left or not entered:
            continue
        levels[chart.nodes[left[0]].parent].edges.add((left[0], entered[0]))
        for index in left[1:]:
            levels[chart.nodes[index].parent].exits.add(index)
        for index in entered[1:]:
            levels[chart.nodes[index].parent].entries.add(index)
    for index, node in enumerate(chart.nodes):
        if node.kind == "grid":
            del levels[index]
    return levels


def with_grids(chart: Chart) -> Chart:
    """Nodes that have the same edges go in one frame, or a wide fan would be a column too tall to read."""
    outer_edges: dict[int, set[Link]] = defaultdict(set)
    for link in chart.links:
        left, entered = _crossed(chart, link)
        for index in left:
            outer_edges[index].add(link._replace(start=-1))
        for index in entered:
            outer_edges[index].add(link._replace(end=-1))
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for index, node in enumerate(chart.nodes):
        alike[node.parent, node.kind, frozenset(outer_edges[index])].append(index)

    nodes = list(chart.nodes)
    for members in alike.values():
        if len(members) < _SMALLEST_GRID:
            continue
        first = nodes[members[0]]
        edges = "the same edges" if outer_edges[members[0]] else "no edges"
        noun = "DAG" if first.kind == "dag" else first.kind
        nodes.append(Node("grid", f"{len(members):,} {noun}s with {edges}", parent=first.parent))
        for index in members:
            nodes[index] = replace(nodes[index], parent=len(nodes) - 1)
    return replace(chart, nodes=nodes)


def _crossed(chart: Chart, link: Link) -> tuple[list[int], list[int]]:
    """The nodes that a link leaves and those that it enters, outermost first."""
    left, entered = _path_to(chart, link.start), _path_to(chart, link.end)
    while left and entered and left[0] == entered[0]:
        del left[0], entered[0]
    return left, entered


def _path_to(chart: Chart, index: int) -> list[int]:
    path = [index]
    while (parent := chart.nodes[path[-1]].parent) is not None:
        path.append(parent)
    return path[::-1]
