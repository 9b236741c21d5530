"""A group's fields, and the order that Airflow must find among each group's children."""

from __future__ import annotations

import graphlib
from typing import Any

from leoflow_shim.api.validation import shapes
from leoflow_shim.api.validation.shapes import TEXT, Shape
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
    """Airflow sorts each group's children, where a group follows whatever its first tasks follow."""
    groups = dag.task_group.get_task_group_dict()
    if len(groups) == 1:
        return
    nodes = dag.task_dict | groups
    for group in groups.values():
        before = {}
        for child_id, child in group.children.items():
            siblings = {
                _child_holding(nodes.get(node_id), group)
                for node_id in _upstream_ids(child, child_id in groups)
            }
            before[child_id] = sorted(siblings - {"", child_id})
        try:
            graphlib.TopologicalSorter(before).prepare()
        except graphlib.CycleError as error:
            _report_cycle(error.args[1], groups)


def _upstream_ids(node: Any, is_group: bool) -> set[str]:
    found = set(node.upstream_task_ids)
    if is_group:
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


def _report_cycle(cycle: list[str], groups: dict[str, Any]) -> None:
    for node_id in cycle:
        if node_id in groups:
            message = f"Airflow can't put these groups and tasks in order: {' >> '.join(cycle)}"
            help = "move a task into or out of the group, so that edges between them run one way"
            session.error("cycle", message, help, groups[node_id]._leo_place)
            return
