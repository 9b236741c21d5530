"""A picture of the tasks and edges that changed in one DAG, among their neighbours."""

from __future__ import annotations

from collections.abc import Iterable

from leoflow_artifact.model import Dag
from leoflow_compiler.tools.diff.changes import Change
from leoflow_compiler.tools.graph.picture import (
    Box,
    Edge,
    Picture,
    PictureNode,
    Status,
    boxes_of,
    edges_of,
    node_of,
)

# What stays legible in a comment, and well within what Mermaid agrees to draw.
_MOST_NODES = 30
_MOST_EDGES = 100
_LONGEST_LABEL = 60


def changed_part(old: Dag | None, new: Dag, changes: Iterable[Change]) -> tuple[Picture, int, int]:
    """The picture, and how many changed tasks and changed edges didn't fit."""
    before = old.tasks_by_id if old else {}
    statuses: dict[str, Status] = {one: "added" for one in new.tasks_by_id if one not in before}
    statuses |= {one: "removed" for one in before if one not in new.tasks_by_id}
    relabelled: list[str] = []
    for change in changes:
        ids = change.dags[new.dag_id]
        if change.kind in ("task-renamed", "task-changed", "code-changed"):
            statuses |= dict.fromkeys(ids, "changed")
        elif change.kind == "label-changed":
            relabelled += [end for ends in ids for end in ends if end in new.tasks_by_id]
    was, now = ({edge[:2]: edge for edge in edges_of(dag)} if dag else {} for dag in (old, new))
    moved = [edge._replace(status="added") for ends, edge in now.items() if ends not in was]
    moved += [edge._replace(status="removed") for ends, edge in was.items() if ends not in now]
    kept = [edge for ends, edge in now.items() if ends in was]
    beside = [edge for edge in kept if edge.upstream in statuses or edge.downstream in statuses]
    # A few places are kept for neighbours, without which a crowd of changed tasks says little.
    wanted = list(statuses)
    around = [end for edge in moved + beside for end in edge[:2] if end not in statuses] + relabelled
    cut = _MOST_NODES - min(len(set(around)), 5)
    shown = dict.fromkeys(list(dict.fromkeys([*wanted[:cut], *around, *wanted[cut:]]))[:_MOST_NODES])
    nodes = [_marked(node_of(new.tasks_by_id.get(one) or before[one]), statuses.get(one)) for one in shown]
    edges = [edge for edge in moved + kept if edge.upstream in shown and edge.downstream in shown]
    edges = [_short(edge) for edge in edges[:_MOST_EDGES]]
    boxes = _holding(nodes, (boxes_of(old) if old else {}) | boxes_of(new))
    undrawn_edges = len(moved) - sum(1 for edge in edges if edge.status)
    return Picture(new.dag_id, nodes, edges, boxes), len(statuses.keys() - shown), undrawn_edges


def _marked(node: PictureNode, status: Status | None) -> PictureNode:
    """In words too, since not everyone can tell the colours apart."""
    return node._replace(status=status, detail=f"{node.detail}, {status}") if status else node


def _short(edge: Edge) -> Edge:
    return edge._replace(label=f"{edge.label[:_LONGEST_LABEL]}…") if edge.label[_LONGEST_LABEL:] else edge


def _holding(nodes: Iterable[PictureNode], boxes: dict[str, Box]) -> dict[str, Box]:
    needed: dict[str, Box] = {}
    for node in nodes:
        group = node.group
        while group is not None and group not in needed:
            needed[group] = boxes[group]
            group = boxes[group].parent
    return needed
