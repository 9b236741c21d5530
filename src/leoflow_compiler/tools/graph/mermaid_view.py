"""A picture as a Mermaid flowchart. Nodes get names of ours, so an id such as `end` is only ever a label."""

from __future__ import annotations

import re
from collections.abc import Iterator

from leoflow_compiler.tools.graph.picture import COLOURS, Box, Picture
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


def render(picture: Picture) -> str:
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
