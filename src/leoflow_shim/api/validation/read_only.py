"""Attributes that Airflow works out itself, and that can't be assigned."""

from __future__ import annotations

from leoflow_artifact.airflow.airflow2 import differences
from leoflow_artifact.airflow.argument_groups import CALLBACKS
from leoflow_shim.core.session import session

_OF_NODES = {"label", "leaves", "node_id", "roots", "downstream_list", "upstream_list", "dag_id", "log"}
_READ_ONLY = {
    "DAG": {
        *("folder", "leaves", "owner", "roots", "task", "task_group", "task_group_dict", "task_ids", "tasks"),
        *("tasks_upstream_of_teardowns", "teardowns"),
    },
    "task": {
        *_OF_NODES,
        *(f"has_{callback}" for callback in CALLBACKS),
        *("has_retry_policy", "inherits_from_skipmixin", "is_async"),
        *("is_mapped", "operator_class", "operator_name", "output", "task_display_name", "task_type"),
    },
    "group": {*_OF_NODES, "downstream_join_id", "group_id", "is_root", "upstream_join_id"},
}


def refuses_assignment(kind: str, owner: object, name: str) -> bool:
    """Reports an assignment to a read-only attribute, unless the project's subclass defines that anew."""
    if name not in _READ_ONLY[kind]:
        return False
    if session.airflow_version == 2 and name not in differences.SHARED_READ_ONLY:
        return False
    for ancestor in type(owner).__mro__:
        if ancestor.__module__ in session.module_names and name in vars(ancestor):
            return False
    message = f"a {kind}'s `{name}` is read-only in Airflow"
    help = "give it to the constructor if that takes it, or use another name for your own attribute"
    session.reject(AttributeError, "invalid-argument", message, help)
    return True
