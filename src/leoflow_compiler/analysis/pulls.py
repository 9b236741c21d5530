"""The calls of `xcom_pull` that a DAG's tasks make, in templates and in their functions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from leoflow_artifact.model import Task
from leoflow_compiler.analysis.jinja import read_template
from leoflow_compiler.analysis.templated import has_usual_jinja, rendered_texts
from leoflow_compiler.core.diagnostics import Span

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag


class TaskPull(NamedTuple):
    reader: Task
    task_id: str
    key: str | None
    span: Span
    in_function: bool


def pulls_of(built: BuiltDag) -> Iterator[TaskPull]:
    usual = has_usual_jinja(built.dag)
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        for pull in origin.function.pulls if origin.function else ():
            yield TaskPull(task, pull.task_id, pull.key, pull.span, True)
        for template in rendered_texts(task) if usual else ():
            for call in read_template(template.text).pulls if "xcom_pull" in template.text else ():
                if call.dag_id in (None, built.dag.dag_id):
                    yield TaskPull(task, call.task_id, call.key, origin.span_of(template.argument), False)
