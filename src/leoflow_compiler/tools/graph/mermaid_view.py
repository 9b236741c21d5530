"""A picture as a Mermaid flowchart. Nodes get names of ours, so an id such as `end` is only ever a label."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from leoflow_compiler.core.plurals import counted
from leoflow_compiler.tools.graph.picture import COLOURS, Box, Picture, PictureNode, boxes_holding
from leoflow_compiler.tools.report.terminal import harmless

_SHAPES = {
    "task": "({})",
    "sensor": "([{}])",
    "branch": "{{{{{}}}}}",
    "setup": "[/{}\\]",
    "teardown": "[\\{}/]",
}
# Mermaid reads Markdown, HTML, icons and formulas in a label, and finds `direction TB` even within quotes.
_MEANINGFUL = re.compile(r"[^\w ,.-]|(?<![^\W_])[_. -](?<!, )|[_.](?![^\W_])|(?<=direction) |(?<=www)\.")
# Past either of these, Mermaid draws nothing at all.
_MOST_EDGES = 500
_MOST_CHARACTERS = 50_000


def render(picture: Picture) -> str:
    """Of a picture that is too large, the upstream part, with a box that says what is left out."""
    text = _source(picture)
    if len(picture.edges) <= _MOST_EDGES and _fits(text):
        return text
    order = _upstream_first(picture)
    counts = range(1, len(order) + 1)
    count = bisect_left(counts, True, key=lambda count: not _is_drawable(_part(picture, order[:count])))
    return _source(_part(picture, order[:count]))


def _fits(text: str) -> bool:
    # JavaScript counts UTF-16 units.
    return len(text.encode("utf-16-le")) // 2 <= _MOST_CHARACTERS


def _is_drawable(picture: Picture) -> bool:
    return len(picture.edges) <= _MOST_EDGES and _fits(_source(picture))


def _upstream_first(picture: Picture) -> list[PictureNode]:
    order: TopologicalSorter[str] = TopologicalSorter({node.id: () for node in picture.nodes})
    for edge in picture.edges:
        order.add(edge.downstream, edge.upstream)
    nodes = {node.id: node for node in picture.nodes}
    try:
        return [nodes[one] for one in order.static_order()]
    except CycleError:
        # A diff's picture holds the edges of both sides.
        return list(picture.nodes)


def _part(picture: Picture, nodes: list[PictureNode]) -> Picture:
    ids = {node.id for node in nodes}
    edges = [edge for edge in picture.edges if edge.upstream in ids and edge.downstream in ids]
    tasks_left = counted(len(picture.nodes) - len(nodes), "task")
    edges_left = counted(len(picture.edges) - len(edges), "edge")
    remark = PictureNode(f"Not drawn: {tasks_left} and {edges_left}", "DOT has all")
    return Picture(picture.title, [*nodes, remark], edges, boxes_holding(nodes, picture.boxes))


def _source(picture: Picture) -> str:
    return "\n  ".join(["flowchart LR", *_statements(picture)]) + "\n"


def _statements(picture: Picture) -> Iterator[str]:
    names = {node.id: f"t{number}" for number, node in enumerate(picture.nodes)}
    for number, item in enumerate(picture.nested()):
        if item is None:
            yield "end"
        elif isinstance(item, Box):
            yield f"subgraph g{number}[{_label(item.title)}]"
        else:
            shape = "[[{}]]" if item.mapped and item.shape == "task" else _SHAPES[item.shape]
            yield names[item.id] + shape.format(_label(item.id, item.detail))
    for edge in picture.edges:
        arrow = "==>" if edge.status == "added" else "-.->" if edge.dotted or edge.status else "-->"
        label = f"|{_label(edge.label)}|" if edge.label else ""
        yield f"{names[edge.upstream]} {arrow}{label} {names[edge.downstream]}"
    for status, (fill, stroke) in COLOURS.items():
        if nodes := [names[node.id] for node in picture.nodes if node.status == status]:
            yield f"classDef {status} fill:{fill},stroke:{stroke},color:#1f2328"
            yield f"class {','.join(nodes)} {status}"
        if edges := [str(number) for number, edge in enumerate(picture.edges) if edge.status == status]:
            yield f"linkStyle {','.join(edges)} stroke:{stroke}"


def _label(*lines: str) -> str:
    escaped = (_MEANINGFUL.sub(lambda found: f"#{ord(found[0])};", harmless(line)) for line in lines)
    return f'"{"<br>".join(escaped)}"'
