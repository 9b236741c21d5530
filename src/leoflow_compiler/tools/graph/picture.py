"""What a drawing shows, in no format's terms. Its text is the user's, so each view must escape it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from leoflow_artifact.model import Dag, Expansion, Task
from leoflow_compiler.tools.report.readable import readable

Shape = Literal["task", "sensor", "branch", "setup", "teardown"]
Status = Literal["added", "removed", "changed"]
COLOURS: Mapping[Status, tuple[str, str]] = {
    "added": ("#dafbe1", "#1a7f37"),
    "removed": ("#ffebe9", "#cf222e"),
    "changed": ("#fff8c5", "#9a6700"),
}


class PictureNode(NamedTuple):
    id: str
    detail: str
    shape: Shape = "task"
    mapped: bool = False
    group: str | None = None
    status: Status | None = None


class Edge(NamedTuple):
    upstream: str
    downstream: str
    label: str = ""
    # From a setup to its teardown.
    dotted: bool = False
    status: Status | None = None


class Box(NamedTuple):
    id: str
    title: str
    parent: str | None


@dataclass(frozen=True)
class Picture:
    title: str
    nodes: Sequence[PictureNode]
    edges: Sequence[Edge]
    boxes: Mapping[str, Box]

    def nested(self) -> Iterator[PictureNode | Box | None]:
        """A box, what it holds, then None to close it."""
        held: dict[str | None, list[PictureNode | Box]] = defaultdict(list)
        for node in self.nodes:
            held[node.group].append(node)
        for box in self.boxes.values():
            held[box.parent].append(box)
        pending: list[PictureNode | Box | None] = [*reversed(held[None])]
        while pending:
            yield (item := pending.pop())
            if isinstance(item, Box):
                pending += [None, *reversed(held[item.id])]


def picture_of(dag: Dag) -> Picture:
    return Picture(dag.dag_id, [node_of(task) for task in dag.tasks], list(edges_of(dag)), boxes_of(dag))


def operator_name(task: Task) -> str:
    return f"@{task.decorator}" if task.decorator else (task.operator_class or task.type).rpartition(".")[2]


def node_of(task: Task) -> PictureNode:
    roles: dict[Shape, object] = {
        "setup": task.setup,
        "teardown": task.teardown,
        "sensor": task.mode,
        "branch": task.skips == "branch",
    }
    held = [role for role, applies in roles.items() if applies]
    notes = [operator_name(task), *(f"{task.mode} sensor" if role == "sensor" else role for role in held)]
    notes += ["deferred"] * task.defers + _mapped(task.mapping)
    if task.trigger_rule != ("all_done_setup_success" if task.teardown else "all_success"):
        notes.append(task.trigger_rule)
    return PictureNode(
        task.task_id, ", ".join(notes), held[0] if held else "task", bool(task.mapping), task.group
    )


def boxes_of(dag: Dag) -> dict[str, Box]:
    return {
        group.group_id: Box(
            group.group_id, ", ".join([group.group_id, *_mapped(group.mapping)]), group.parent
        )
        for group in dag.groups
    }


def boxes_holding(nodes: Iterable[PictureNode], boxes: Mapping[str, Box]) -> dict[str, Box]:
    needed: dict[str, Box] = {}
    for node in nodes:
        group = node.group
        while group is not None and group not in needed:
            needed[group] = boxes[group]
            group = boxes[group].parent
    return needed


def edges_of(dag: Dag) -> Iterator[Edge]:
    labels = {}
    starts, stops = set(), set()
    for one in dag.labels:
        labels[one.upstream, one.downstream] = (
            one.label if isinstance(one.label, str) else readable(one.label)
        )
        starts.add(one.upstream)
        stops.add(one.downstream)
    leaving = {task.task_id: _labelled_ends(dag, task, "downstream_join_id", starts) for task in dag.tasks}
    for task in dag.tasks:
        arriving = _labelled_ends(dag, task, "upstream_join_id", stops)
        for parent in task.depends_on:
            label = _first_label(labels, leaving[parent], arriving)
            yield Edge(parent, task.task_id, label, task.teardown and dag.tasks_by_id[parent].setup)


def _labelled_ends(dag: Dag, task: Task, join: str, labelled: set[str]) -> list[str]:
    """A label on a group's edge belongs to each edge between tasks that it represents."""
    if not labelled:
        return []
    ends = [task.task_id]
    for group in dag.groups_of(task):
        ends.append(f"{group.group_id}.{join}")
    return [end for end in ends if end in labelled]


def _first_label(labels: dict[tuple[str, str], str], starts: list[str], stops: list[str]) -> str:
    for start in starts:
        for stop in stops:
            if (start, stop) in labels:
                return labels[start, stop]
    return ""


def _mapped(mapping: Expansion | None) -> list[str]:
    if mapping is None:
        return []
    return [f"mapped over {' and '.join(mapping.over)}" if mapping.kind == "expand" else "mapped"]
