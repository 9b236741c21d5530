"""The params that a DAG's tasks read and nothing declares, and the `conf` that it gives to others."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from leoflow_artifact.model import Task
from leoflow_artifact.values import tag_of
from leoflow_compiler.analysis.context_use import context_use
from leoflow_compiler.analysis.function_use import MemberUse
from leoflow_compiler.analysis.references import TRIGGER
from leoflow_compiler.analysis.sensors import argument, may_be_mapped_over
from leoflow_compiler.analysis.task_templates import context_lookups
from leoflow_compiler.core.diagnostics import Note, Span
from leoflow_compiler.loading.code.pieces import Piece, once_for_piece
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_shim.core.suggest import nearest_names


class ParamRead(NamedTuple):
    name: str
    span: Span
    # It may not be reached, as where tasks with different params share a template.
    conditional: bool
    notes: list[Note]


def params_of(built: BuiltDag, root: str) -> dict[str, Any]:
    by_hand = built.dag.schedule.kind in ("none", "custom")
    return {
        "by_hand": by_hand,
        "undefined": list(_undefined(built, root, by_hand)),
        "conf": list(_conf(built)),
    }


def _undefined(built: BuiltDag, root: str, by_hand: bool) -> Iterator[dict[str, Any]]:
    dag = built.dag
    anywhere = set(dag.params).union(*(task.params for task in dag.tasks))
    # With no params and no schedule, a DAG takes whatever its caller gives.
    if by_hand and not anywhere:
        return
    done = set()
    for task in dag.tasks:
        mapped = _mapped_params(task)
        if mapped is None or built.tasks[task.task_id].may_render_more:
            continue
        declared = {*dag.params, *task.params, *mapped}
        for read in (*_in_templates(built, task, root), *_in_code(built, task)):
            if read.name in declared or (read.name, read.span) in done:
                continue
            done.add((read.name, read.span))
            nearest = nearest_names(read.name, declared, in_code=True)
            if read.conditional and (read.name in anywhere or not nearest):
                continue
            yield {"name": read.name, "span": read.span, "nearest": nearest, "notes": read.notes}


def _mapped_params(task: Task) -> set[str] | None:
    """The names that some instance gets from its mapping, or None if they aren't known."""
    if task.mapping is None or not may_be_mapped_over(task, "params"):
        return set()
    given = task.mapping.over["params"] if task.mapping.kind == "expand" else None
    if not isinstance(given, list) or not all(isinstance(one, dict) and not tag_of(one) for one in given):
        return None
    return set().union(*given)


def _in_templates(built: BuiltDag, task: Task, root: str) -> Iterator[ParamRead]:
    if "template_undefined" in built.dag.options:
        return
    for template, text, lookup in context_lookups(built, task):
        path, conditions = lookup.path, lookup.setting.conditions
        if path[0] != "params" or len(path) < 2 or hasattr(dict, path[1]):
            continue
        if (lookup.optional and len(path) == 2) or any(one[:2] == path[:2] for one in conditions):
            continue
        yield ParamRead(path[1], template.span, bool(conditions), text.notes(lookup.line, root))


def _in_code(built: BuiltDag, task: Task) -> Iterator[ParamRead]:
    pieces = built.tasks[task.task_id].code.pieces
    for member in context_use(built, task).members_of("params"):
        if member.how != "item" or member.guarded or member.name in built.dag.params:
            continue
        if not any(_may_add(piece, member.name) for piece in (member.piece, *pieces)):
            yield ParamRead(member.name, member.span, _is_conditional(member), [])


def _is_conditional(member: MemberUse) -> bool:
    for parent, child in member.piece.source.outline.ancestors(member.node):
        match parent:
            case ast.If(first) | ast.IfExp(first) | ast.BoolOp(values=[first, *_]) if child is not first:
                return True
            case ast.FunctionDef():
                break
    return False


@once_for_piece
def _may_add(piece: Piece, name: str) -> bool:
    for node in piece.walk():
        match node:
            case ast.Subscript(slice=ast.Constant(key), ctx=ast.Store()) if key == name:
                return True
            case ast.Attribute(owner, "update" | "setdefault") if "params" in ast.unparse(owner):
                return True
    return False


def _conf(built: BuiltDag) -> Iterator[tuple[str | None, list[str] | None]]:
    """Each DAG that it triggers with a `conf`, and the keys. None stands for what isn't known."""
    for task in built.dag.tasks:
        if TRIGGER not in built.tasks[task.task_id].lineage:
            continue
        target, conf = argument(task, "trigger_dag_id"), argument(task, "conf")
        if task.operator_class != TRIGGER or not isinstance(target, str) or "{" in target:
            target = None
        if task.operator_class != TRIGGER or may_be_mapped_over(task, "conf"):
            yield target, None
        elif isinstance(conf, dict) and tag_of(conf) is None:
            yield target, list(conf)
        elif conf is not None:
            yield target, None
