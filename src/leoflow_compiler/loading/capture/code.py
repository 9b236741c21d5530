"""Adds to a DAG and its tasks the project's code that each reaches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from leoflow_compiler.loading.capture.arguments import given_arguments
from leoflow_compiler.loading.code.tracer import Tracer
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_shim.api.dag import DAG, OPTIONS
from leoflow_shim.api.mapping import MappedOperator


def with_code(built: BuiltDag, dag: DAG, tracer: Tracer) -> BuiltDag:
    origins = {}
    for task_id, origin in built.tasks.items():
        handed = list(_handed_to_task(dag.task_dict[task_id]))
        function = tracer.piece_of(dict(handed).get("python_callable"))
        origins[task_id] = replace(origin, code=tracer.reach(handed), function=function)
    return replace(built, tasks=origins, code=tracer.reach(_handed_to_dag(dag)))


def _handed_to_task(task: Any) -> Iterator[tuple[str, object]]:
    kind = task.operator_class if isinstance(task, MappedOperator) else type(task)
    for ancestor in kind.__mro__:
        yield "operator_class", ancestor
    yield from given_arguments(task, kind).items()
    yield from task._leo.assigned.items()
    if task._leo.expansion:
        yield "expand", task._leo.expansion.over
    for group in task.iter_mapped_task_groups():
        yield "expand", group._leo_expansion.over


def _handed_to_dag(dag: DAG) -> Iterator[tuple[str, object]]:
    yield "schedule", dag.timetable
    for name in OPTIONS:
        # Each task holds the default arguments that apply to it.
        if name != "default_args":
            yield name, getattr(dag, name)
