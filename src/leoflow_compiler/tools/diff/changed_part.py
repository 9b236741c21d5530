"""A picture of the tasks and edges that changed in one DAG, among their neighbours."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from leoflow_artifact.model import Dag, Task
from leoflow_compiler.tools.diff.changes import Change
from leoflow_compiler.tools.graph.picture import (
    Edge,
    Picture,
    PictureNode,
    Status,
    boxes_holding,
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
    old_tasks = old.tasks_by_id if old else {}
    statuses, relabelled = _task_statuses(old_tasks, new, changes)
    moved, kept = _moved_and_kept_edges(old, new)
    shown = _tasks_to_show(statuses, _neighbours(statuses, moved, kept) + relabelled)

    nodes = []
    for task_id in shown:
        task = new.tasks_by_id.get(task_id) or old_tasks[task_id]
        nodes.append(_marked(node_of(task), statuses.get(task_id)))
    edges: list[Edge] = []
    for edge in moved + kept:
        if edge.upstream in shown and edge.downstream in shown and len(edges) < _MOST_EDGES:
            edges.append(_short(edge))
    boxes = boxes_of(new)
    if old:
        boxes = boxes_of(old) | boxes

    undrawn_tasks = len(statuses.keys() - shown)
    undrawn_edges = len(moved) - sum(1 for edge in edges if edge.status)
    return Picture(new.dag_id, nodes, edges, boxes_holding(nodes, boxes)), undrawn_tasks, undrawn_edges


def _task_statuses(
    old_tasks: Mapping[str, Task], new: Dag, changes: Iterable[Change]
) -> tuple[dict[str, Status], list[str]]:
    """The status of each changed task, and the tasks at the ends of edges whose label changed."""
    statuses: dict[str, Status] = {}
    for task_id in new.tasks_by_id:
        if task_id not in old_tasks:
            statuses[task_id] = "added"
    for task_id in old_tasks:
        if task_id not in new.tasks_by_id:
            statuses[task_id] = "removed"
    relabelled: list[str] = []
    for change in changes:
        ids = change.dags[new.dag_id]
        if change.kind in ("task-renamed", "task-changed", "code-changed"):
            statuses |= dict.fromkeys(ids, "changed")
        elif change.kind == "label-changed":
            for ends in ids:
                relabelled += [end for end in ends if end in new.tasks_by_id]
    return statuses, relabelled


def _moved_and_kept_edges(old: Dag | None, new: Dag) -> tuple[list[Edge], list[Edge]]:
    old_edges = {}
    if old:
        for edge in edges_of(old):
            old_edges[edge.upstream, edge.downstream] = edge
    moved, kept = [], []
    for edge in edges_of(new):
        if old_edges.pop((edge.upstream, edge.downstream), None) is None:
            moved.append(edge._replace(status="added"))
        else:
            kept.append(edge)
    for edge in old_edges.values():
        moved.append(edge._replace(status="removed"))
    return moved, kept


def _neighbours(changed: Mapping[str, Status], moved: list[Edge], kept: list[Edge]) -> list[str]:
    """The unchanged tasks at the end of a changed edge, or next to a changed task."""
    beside = [edge for edge in kept if edge.upstream in changed or edge.downstream in changed]
    neighbours = []
    for edge in moved + beside:
        for end in (edge.upstream, edge.downstream):
            if end not in changed:
                neighbours.append(end)
    return neighbours


def _tasks_to_show(changed: Iterable[str], neighbours: list[str]) -> list[str]:
    wanted = list(changed)
    # A few places are kept for neighbours, without which a crowd of changed tasks says little.
    cut = _MOST_NODES - min(len(set(neighbours)), 5)
    by_priority = dict.fromkeys([*wanted[:cut], *neighbours, *wanted[cut:]])
    return list(by_priority)[:_MOST_NODES]


def _marked(node: PictureNode, status: Status | None) -> PictureNode:
    """In words too, since not everyone can tell the colours apart."""
    return node._replace(status=status, detail=f"{node.detail}, {status}") if status else node


def _short(edge: Edge) -> Edge:
    return edge._replace(label=f"{edge.label[:_LONGEST_LABEL]}…") if edge.label[_LONGEST_LABEL:] else edge
