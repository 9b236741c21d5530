"""What the page draws. Its scripts get these objects as JSON, and put all their text in text nodes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from leoflow_compiler.tools.graph.picture import Status

# A grid is a frame around nodes that have the same edges.
NodeKind = Literal["task", "group", "grid", "dag", "asset"]


class Row(NamedTuple):
    name: str
    text: str
    # Text of several lines, shown below its name.
    is_block: bool = False


@dataclass
class Node:
    kind: NodeKind
    id: str
    detail: str = ""
    status: Status | None = None
    # The index of the group or grid that holds it.
    parent: int | None = None
    mapped: bool = False
    # Titled tables, such as a task's arguments.
    tables: dict[str, list[Row]] = field(default_factory=dict)
    # Indexes into the page's `changes`.
    changes: list[int] = field(default_factory=list)
    # What follows from a DAG's changes.
    consequences: list[str] = field(default_factory=list)


class Link(NamedTuple):
    """An edge between two nodes, given by their indexes."""

    start: int
    end: int
    label: str = ""
    dotted: bool = False
    status: Status | None = None


@dataclass
class Chart:
    """One DAG, or the links between DAGs."""

    # What the side panel shows while nothing is selected.
    about: Node
    nodes: list[Node] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


@dataclass
class Part:
    """The DAGs of one profile, or of a project that has no profiles."""

    name: str
    dags: list[Chart]
    map: Chart


@dataclass
class Page:
    title: str
    summary: str
    # What couldn't be drawn or compared.
    caveats: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    # The text of each change, with its index. It is kept once, since many tasks can share a change.
    changes: dict[str, int] = field(default_factory=dict)

    def add_change(self, lines: list[str]) -> int:
        return self.changes.setdefault("\n".join(lines), len(self.changes))
