"""A group's fields, and the order that Airflow must find among each group's children."""

from __future__ import annotations

import functools
import graphlib
from typing import Any

from leoflow_shim.api.validation import graph, shapes
from leoflow_shim.api.validation.shapes import TEXT, Shape
from leoflow_shim.core.exceptions import airflow_exception
from leoflow_shim.core.session import session

_WHEN_SET = dict.fromkeys(["group_display_name", "tooltip", "ui_color", "ui_fgcolor"], TEXT)
_WHEN_SET["doc_md"] = TEXT.or_none()
_FLAG = Shape("True or False", lambda value: shapes.JSON.fits(value) and not isinstance(value, dict | tuple))


def check_field(name: str, value: object) -> None:
    if name in _WHEN_SET:
        shapes.require(name, value, _WHEN_SET[name])


def has_valid_defaults(value: object) -> bool:
    return shapes.require("default_args", value, shapes.DICT.or_empty())


def check_prefix(value: object) -> None:
    shapes.require_to_store("prefix_group_id", value, _FLAG)


def check_order(dag: Any) -> None:
    groups = dag.task_group.get_task_group_dict()
    if len(groups) == 1:
        return
    nodes = dag.task_dict | groups
    for group in groups.values():
        _check_children(_predecessors(group, nodes), groups, session.error)


def children_in_order(group: Any) -> list[Any]:
    """Airflow's order: it goes through the children again and again, taking each that waits for none."""
    groups = group.dag.task_group.get_task_group_dict()
    waiting = _predecessors(group, group.dag.task_dict | groups)
    fail = functools.partial(session.fail, airflow_exception("AirflowDagCycleException"))
    ordered = []
    while waiting:
        count = len(waiting)
        for child_id in list(waiting):
            if waiting.keys().isdisjoint(waiting[child_id]):
                ordered.append(group.children[child_id])
                del waiting[child_id]
        if len(waiting) == count:
            graph.check_cycles(group.dag, fail)
            _check_children(waiting, groups, fail)
            break
    return ordered


def _predecessors(group: Any, nodes: dict[str, Any]) -> dict[str, list[str]]:
    """By child, the other children that it follows."""
    before = {}
    for child_id, child in group.children.items():
        siblings = set()
        for node_id in _upstream_ids(child):
            siblings.add(_child_holding(nodes.get(node_id), group))
        before[child_id] = sorted(siblings - {"", child_id})
    return before


def _check_children(before: dict[str, list[str]], groups: dict[str, Any], report: graph.Report) -> None:
    try:
        graphlib.TopologicalSorter(before).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        for node_id in cycle:
            if node_id in groups:
                message = f"Airflow can't put these groups and tasks in order: {' >> '.join(cycle)}"
                help = "move a task into or out of the group, so that edges between them run one way"
                report("cycle", message, help, groups[node_id]._leo_place)
                return


def _upstream_ids(node: Any) -> set[str]:
    """Since Airflow 3, a group also follows other groups, and whatever its first tasks follow."""
    found = set(node.upstream_task_ids)
    if "upstream_group_ids" in vars(node) and session.airflow_version != 2:
        found |= node.upstream_group_ids
        for root in node.get_roots():
            found |= root.upstream_task_ids
    return found


def _child_holding(node: Any, group: Any) -> str:
    while node is not None:
        if node.task_group is group:
            return str(node.node_id)
        node = node.task_group
    return ""
