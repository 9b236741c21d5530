"""A picture in Graphviz's language."""

from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.tools.graph.picture import Box, Picture
from leoflow_compiler.tools.report.terminal import harmless

_SHAPES = {
    "task": "shape=box",
    "sensor": "shape=ellipse",
    "branch": "shape=hexagon",
    "setup": "shape=trapezium",
    "teardown": "shape=invtrapezium",
}
# Graphviz expands entities, and escapes such as \N, in a label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def render(picture: Picture) -> str:
    return "\n  ".join([f"digraph {_label(picture.title)} {{", *_statements(picture)]) + "\n}\n"


def _statements(picture: Picture) -> Iterator[str]:
    yield "rankdir=LR"
    yield from (f'{kind} [fontname="Helvetica"]' for kind in ("graph", "node", "edge"))
    names = {node.id: f"t{number}" for number, node in enumerate(picture.nodes)}
    for number, item in enumerate(picture.nested()):
        if item is None:
            yield "}"
        elif isinstance(item, Box):
            yield f"subgraph cluster_{number} {{ label={_label(item.title)} style=rounded color=gray50"
        else:
            outline = _SHAPES[item.shape] + " peripheries=2" * item.mapped
            yield f"{names[item.id]} [label={_label(item.id, item.detail)} {outline}]"
    for edge in picture.edges:
        looks = [f"label={_label(edge.label)}"] * bool(edge.label) + ["style=dotted"] * edge.dotted
        yield f"{names[edge.upstream]} -> {names[edge.downstream]}" + f" [{' '.join(looks)}]" * bool(looks)


def _label(*lines: str) -> str:
    return '"' + "\\n".join(harmless(line).translate(_ESCAPES) for line in lines) + '"'
