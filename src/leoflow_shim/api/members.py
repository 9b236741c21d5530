"""Public attributes and methods that Airflow's classes have, and the shim's don't define.

Each is worked out, or is a run-time value, or is refused as something that we can't follow. None is taken
to be missing.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from leoflow_shim.core import airflow_names
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.hooks import hooks
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import unknown


def _owners(dag: Any) -> Any:
    if not hasattr(type(dag), "tasks"):
        raise AttributeError("`owner` is read before BaseOperator's constructor has set it")
    distinct = hooks.guarded(set)([task.owner for task in dag.tasks])
    return hooks.guarded(", ".join)(distinct)


def _label(task: Any) -> Any:
    if task.task_display_name and task.task_display_name != task.task_id:
        return task.task_display_name
    group = task.task_group
    if group and group.node_id and group.prefix_group_id:
        return task.task_id[len(group.node_id) + 1 :]
    return task.task_id


def _work_before_teardowns(dag: Any) -> list[Any]:
    found = []
    for teardown in dag.teardowns:
        found += [task for task in teardown.upstream_list if not task.is_teardown]
    return found


def _is_set(name: str) -> Callable[[Any], bool]:
    return lambda owner: bool(getattr(owner, name))


WORKED_OUT: dict[str, Callable[[Any], Any]] = {
    "owner": _owners,
    "label": _label,
    "tasks_upstream_of_teardowns": _work_before_teardowns,
    "is_mapped": lambda task: task._leo.expansion is not None,
    "get_closest_mapped_task_group": lambda task: lambda: next(task.iter_mapped_task_groups(), None),
    "log": lambda owner: logging.getLogger("airflow"),
    "has_retry_policy": _is_set("retry_policy"),
    **{
        f"has_on_{event}_callback": _is_set(f"on_{event}_callback")
        for event in ("execute", "failure", "retry", "skipped", "success")
    },
}
# Through these nothing of the DAG can be reached or changed, so they can be run-time values.
_INERT_NAMES = """
    CLASS_IDENTIFIER HIDE_ATTRS_FROM_UI add_suffix_on_collision allow_future_exec_dates default_view
    deserialization_allowed_class_fields filepath full_filepath get_default_view get_needs_expansion
    get_serialized_fields get_tree_view inherits_from_empty_operator inherits_from_skipmixin is_async
    is_fixed_time_schedule is_subdag last_loaded logger_name multiple_outputs normalized_schedule_interval
    normalized_uri operator_name orientation overwrite_rtif_after_execution partial priority_weight_total
    relative_fileloc safe_dag_id shallow_copy_attrs source start_from_trigger start_trigger_args
    supports_lineage suppress_exception task_concurrency task_count template_fields_renderers ui_color
    ui_fgcolor operator_extra_links
"""
_INERT = frozenset(_INERT_NAMES.split())


def _shim_classes(owner: object) -> list[str]:
    return [kind.__name__ for kind in type(owner).__mro__ if kind.__module__.startswith("leoflow_shim.api.")]


def airflow_has(owner: object, name: str) -> bool:
    """While the file runs, that is: the stages after it ask what the shim itself has."""
    if name.startswith("_") or not session.loading:
        return False
    listed = filter(airflow_names.is_listed, _shim_classes(owner))
    return any(airflow_names.has_member(kind, name) for kind in listed)


def airflow_lacks(owner: object, name: str) -> bool:
    """Only public members are listed, and not those of subclasses."""
    for kind in type(owner).__mro__:
        if kind.__module__ not in session.module_names:
            is_listed = kind.__name__ in _shim_classes(owner) and airflow_names.is_listed(kind.__name__)
            return is_listed and not name.startswith("_") and not airflow_has(owner, name)
    return False


def undefined_member(owner: Any, name: str) -> Any:
    """The `__getattr__` of the shim's classes."""
    kind = type(owner).__name__
    if not airflow_has(owner, name):
        raise AttributeError(f"'{kind}' object has no attribute '{name}'", name=name, obj=owner)
    if name in WORKED_OUT:
        return WORKED_OUT[name](owner)
    if name not in _INERT:
        session.stop(
            "opaque-structure",
            f"`{kind}.{name}` is Airflow's own code, which isn't run when compiling and may change the DAG",
            'move this into a task, or under `if __name__ == "__main__":`',
        )
    return unknown(f"{text_of(owner, atom=True)}.{name}", Source("import", "airflow"))
