"""What the author wrote that left no trace in the DAG, for the rules that point this out."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from leoflow_artifact.airflow.argument_groups import (
    PLACEMENT,
)
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.capture.locator import Locator
from leoflow_compiler.loading.outcome import EarlyWiring, UnusedDefaults
from leoflow_shim.api import base_arguments as base
from leoflow_shim.api.dag import ARGUMENTS, DAG
from leoflow_shim.api.group import TaskGroup
from leoflow_shim.core.places import Place
from leoflow_shim.symbolic.value import RuntimeValue

_COMMON = frozenset({*base.BASE_DEFAULTS, *base.SENSOR_DEFAULTS, *PLACEMENT})
_DAG_SETTINGS = frozenset({*ARGUMENTS, "dag_id", "schedule_interval", "concurrency", "timetable"})


def early_wirings(dag: DAG, locator: Locator) -> Iterator[EarlyWiring]:
    position = {task_id: index for index, task_id in enumerate(dag.task_dict)}
    for group in dag.task_group_dict.values():
        for (place, upstream), (tasks_then, other) in group._leo_wirings.items():
            if all(position.get(task.task_id, 0) < tasks_then for task in group):
                continue
            ends = _end_ids(group, upstream)
            late = [task_id for task_id in ends if position.get(task_id, 0) >= tasks_then]
            if isinstance(other, TaskGroup):
                other = _end_ids(other, not upstream)
            far_end = next((task_id for task_id in other if task_id in position), None)
            if late and far_end:
                yield EarlyWiring(group.group_id, locator.span(place), upstream, tuple(late), far_end)


def _end_ids(group: TaskGroup, upstream: bool) -> list[str]:
    """The tasks that an edge on that side of the group attaches to."""
    ends = group.roots if upstream else group.leaves
    return [task.task_id for task in ends]


def unused_defaults(dag: DAG, locator: Locator) -> UnusedDefaults:
    places = _uncommon_defaults(dag)
    if not places:
        return UnusedDefaults()
    accepted = _accepted_arguments(dag)
    settings, others = {}, {}
    for key, place in places.items():
        if key in accepted:
            continue
        if key not in _DAG_SETTINGS:
            others[key] = _entry(key, place, locator)
        elif not _handed_to(dag, key):
            settings[key] = _entry(key, place, locator)
    return UnusedDefaults(settings=settings, others=others, common=_COMMON, accepted=frozenset(accepted))


def _uncommon_defaults(dag: DAG) -> dict[str, Place]:
    """The keys of `default_args` that not every operator takes, each with the first place that gives it."""
    places = {}
    for defaults, place in reversed(list(_default_args(dag))):
        for key in defaults:
            if isinstance(key, str) and key not in _COMMON:
                places[key] = place
    return places


def _accepted_arguments(dag: DAG) -> set[str]:
    """The names that some operator or `@task` function of the DAG takes."""
    kinds, functions = set(), set()
    for task in dag.task_dict.values():
        kinds.add(getattr(task, "__dict__", {}).get("operator_class", type(task)))
        if function := _decorated_function(task):
            functions.add(function)
    accepted: set[str] = set()
    for kind in kinds:
        accepted.update(kind._leo_accepted())
    for function in functions:
        accepted.update(inspect.signature(function).parameters)
    return accepted


def moving_start_dates(dag: DAG, locator: Locator) -> Iterator[Span]:
    if _is_clock(dag._leo_start):
        inherited = dag._leo_given.get("start_date") is None and _is_clock(dag.default_args.get("start_date"))
        if not inherited:
            yield locator.span(dag._leo_place, "start_date")
    for defaults, place in _default_args(dag):
        if _is_clock(defaults.get("start_date")):
            yield _entry("start_date", place, locator)
    for task in dag.task_dict.values():
        if _is_clock(task._leo.given.get("start_date")):
            written = locator.arguments(task._leo.decorated_at) | locator.arguments(task._leo_place)
            if "start_date" in written and "start_date" not in task._leo.from_defaults:
                yield written["start_date"]


def _default_args(dag: DAG) -> Iterator[tuple[dict[Any, Any], Place]]:
    """Each `default_args` that was given, the DAG's first."""
    yield dag.default_args, dag._leo_place
    for group in dag.task_group_dict.values():
        inherited = group.task_group.default_args if group.task_group else {}
        yield {key: one for key, one in group.default_args.items() if key not in inherited}, group._leo_place
    for task in dag.task_dict.values():
        if isinstance(own := task._leo.given.get("default_args"), dict):
            yield own, task._leo_place


def _decorated_function(task: Any) -> Any:
    function = task._leo.given.get("python_callable") if task._leo.decorator else None
    return function if inspect.isfunction(function) else None


def _handed_to(dag: DAG, key: str) -> bool:
    """As in `DAG(catchup=defaults["catchup"])`."""
    name = {"schedule_interval": "schedule", "concurrency": "max_active_tasks"}.get(key, key)
    given = {"dag_id": dag.dag_id, **dag._leo_given}
    if name not in given or key not in dag.default_args:
        return False
    held, default = given[name], dag.default_args[key]
    return held is default or (type(held) is type(default) is str and held == default)


def _is_clock(value: object) -> bool:
    return isinstance(value, RuntimeValue) and {source.kind for source in value._leo.sources} == {"clock"}


def _entry(key: str, place: Place, locator: Locator) -> Span:
    """Of several dicts with this key, the one given at a place is likeliest the last before its end."""
    if only := locator.entry(key):
        return only
    argument = locator.span(place, "default_args")
    return locator.last_entry(key, place.file, argument.end_line) or argument
