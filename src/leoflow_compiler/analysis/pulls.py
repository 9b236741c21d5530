"""The calls of `xcom_pull` that a DAG's tasks make, in templates and in their code."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from leoflow_artifact.model import Task
from leoflow_compiler.analysis.context_use import main_use
from leoflow_compiler.analysis.function_use import MemberUse
from leoflow_compiler.analysis.jinja import read_template
from leoflow_compiler.analysis.templated import has_usual_jinja, rendered_texts
from leoflow_compiler.core.diagnostics import Span

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin

PULL_PARAMETERS = ("task_ids", "dag_id", "key", "include_prior_dates")


class TaskPull(NamedTuple):
    reader: Task
    task_id: str
    key: str | None
    span: Span
    in_function: bool


def pulls_of(built: BuiltDag) -> Iterator[TaskPull]:
    """Those on the present run whose task is written out. Callbacks, which many tasks share, are left out."""
    usual = has_usual_jinja(built.dag)
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        for member in main_use(built, task).members_of("ti"):
            if member.name == "xcom_pull" and not _may_be_for_another_task(member, origin):
                yield from _pulls_in_code(member, task)
        for template in rendered_texts(task) if usual else ():
            for call in read_template(template.text).pulls if "xcom_pull" in template.text else ():
                if call.dag_id in (None, built.dag.dag_id):
                    yield TaskPull(task, call.task_id, call.key, origin.span_of(template.argument), False)


def _may_be_for_another_task(member: MemberUse, origin: TaskOrigin) -> bool:
    """A helper or an operator's method may choose by its arguments what to pull."""
    if member.piece == origin.function:
        return False
    around = member.piece.source.outline.ancestors(member.node)
    return any(isinstance(parent, ast.If | ast.IfExp | ast.Match) for parent, _ in around)


def _pulls_in_code(member: MemberUse, task: Task) -> Iterator[TaskPull]:
    given = literal_arguments(member.call, PULL_PARAMETERS) if member.call else None
    if member.call is None or given is None or given.get("include_prior_dates"):
        return
    if given.get("dag_id") is not None or given.get("run_id") is not None:
        return
    ids, key = given.get("task_ids"), given.get("key", "return_value")
    span = member.piece.source.span_of(member.call)
    for task_id in ids if isinstance(ids, list | tuple) else [ids]:
        if isinstance(task_id, str):
            yield TaskPull(task, task_id, key if isinstance(key, str) else None, span, True)


def literal_arguments(call: ast.Call, parameters: tuple[str, ...]) -> dict[str, object] | None:
    """By parameter, with `...` for what is computed. None if the call unpacks arguments."""
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return None
    written = dict(zip(parameters, call.args, strict=False))
    for keyword in call.keywords:
        if keyword.arg is None:
            return None
        written[keyword.arg] = keyword.value
    return {name: _literal(node) for name, node in written.items()}


def _literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ...
