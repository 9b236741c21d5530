"""The chart of one DAG: both versions in one drawing."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

from leoflow_artifact.model import Dag
from leoflow_compiler.tools.graph.picture import Edge, Status, edges_of, node_of
from leoflow_compiler.tools.page.chart import Chart, Link, Node
from leoflow_compiler.tools.page.tables import Tables
from leoflow_compiler.tools.report.terminal import harmless


def dag_chart(old: Dag | None, new: Dag | None, tables: Tables) -> Chart:
    """Marks what only one version has. To draw a DAG with no marks, give it as both."""
    dag = new or old
    assert dag is not None
    empty = replace(dag, groups=(), labels=(), tasks=())
    chart = Chart(Node("dag", harmless(dag.dag_id), tables.schedule(dag), tables=tables.of(dag)))
    if old is None:
        chart.about.status, old = "added", empty
    if new is None:
        chart.about.status, new = "removed", empty

    groups = {**old.groups_by_id, **new.groups_by_id}
    group_index: dict[str | None, int] = {group_id: index for index, group_id in enumerate(groups)}
    for group_id, group in groups.items():
        node = Node("group", harmless(group_id), mapped=bool(group.mapping), tables=tables.of(group))
        node.status = status_of(group_id, old.groups_by_id, new.groups_by_id)
        node.parent = group_index.get(group.parent)
        chart.nodes.append(node)

    task_index = {}
    for task_id, task in {**old.tasks_by_id, **new.tasks_by_id}.items():
        node = Node("task", harmless(task_id), harmless(node_of(task).detail), tables=tables.of(task))
        node.status = status_of(task_id, old.tasks_by_id, new.tasks_by_id)
        node.parent, node.mapped = group_index.get(task.group), bool(task.mapping)
        task_index[task_id] = len(chart.nodes)
        chart.nodes.append(node)

    old_edges, new_edges = _edges(old, tables), _edges(new, tables)
    for ends, edge in (old_edges | new_edges).items():
        status = status_of(ends, old_edges, new_edges)
        if status is None and old_edges[ends].label != edge.label:
            status = "changed"
        start, end = task_index[edge.upstream], task_index[edge.downstream]
        chart.links.append(Link(start, end, edge.label, edge.dotted, status))
    return chart


def status_of(key: object, old: Container[object], new: Container[object]) -> Status | None:
    if key not in old:
        return "added"
    if key not in new:
        return "removed"
    return None


def _edges(dag: Dag, tables: Tables) -> dict[tuple[str, str], Edge]:
    labels = tuple(replace(one, label=tables.text(one.label)) for one in dag.labels)
    return {(edge.upstream, edge.downstream): edge for edge in edges_of(replace(dag, labels=labels))}
