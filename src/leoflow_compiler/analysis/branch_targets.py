"""The ids that a branching task is seen to choose, each with the place where it is written."""

from __future__ import annotations

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact.model import Task
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.analysis.returned import function_given_as, returned_by
from leoflow_compiler.analysis.sensors import argument
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.code.pieces import Piece, Reach, Source
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin

FOLLOW_ARGUMENTS = ("follow_task_ids_if_true", "follow_task_ids_if_false")
# A class with one of its own may rework the ids.
_DECIDING_METHODS = ("execute", "do_branch", "skip_all_except")


class Target(NamedTuple):
    # With `UNKNOWN` for each part that is computed.
    text: str
    span: Span
    # The function that returns it.
    piece: Piece | None = None


def targets_of(built: BuiltDag, task: Task) -> Iterator[Target]:
    origin = built.tasks[task.task_id]
    if any(_own_method(name, origin.code) for name in _DECIDING_METHODS):
        return
    function = _own_method("choose_branch", origin.code)
    if function is None:
        for name in FOLLOW_ARGUMENTS:
            yield from _given(argument(task, name), origin.span_of(name))
        function = function_given_as("python_callable", origin.code)
    for returned in returned_by(function, origin.code) if function else ():
        if returned.parameter:
            yield from _passed_as(returned.parameter, task, origin)
        else:
            yield Target(returned.text, returned.span, returned.piece)


def built_on_same_condition(target: Target, task_id: str) -> bool:
    """Whether the file builds this task only under a setting which the branch's function reads too."""
    if target.piece is None:
        return False
    switches = _switches(target.piece.source).get(task_id.rpartition(".")[2], set())
    return any(isinstance(node, ast.Name) and node.id in switches for node in target.piece.walk())


@functools.lru_cache(maxsize=16)
def _switches(source: Source) -> dict[str, set[str]]:
    """By the id of a task or group, the names that the `if` statements around it test."""
    switches: dict[str, set[str]] = defaultdict(set)
    for node in ast.walk(source.outline.top.node):
        match node:
            case ast.keyword("task_id" | "group_id", ast.Constant(str(name))) | ast.Call(ast.Name(name)):
                for parent, _ in source.outline.ancestors(node):
                    tested = ast.walk(parent.test) if isinstance(parent, ast.If | ast.IfExp) else ()
                    switches[name].update(one.id for one in tested if isinstance(one, ast.Name))
    return switches


def _own_method(name: str, reach: Reach) -> Piece | None:
    """From the nearest of the project's classes that has it."""
    for entry in reach.entries:
        node = entry.piece.node
        if entry.argument == "operator_class" and isinstance(node, ast.ClassDef):
            for member in node.body:
                if isinstance(member, ast.FunctionDef) and member.name == name:
                    return Piece.defined_by(entry.piece.source, member)
    return None


def _passed_as(parameter: str, task: Task, origin: TaskOrigin) -> Iterator[Target]:
    keywords, positional = argument(task, "op_kwargs"), argument(task, "op_args")
    if isinstance(keywords, dict):
        yield from _given(keywords.get(parameter), origin.span_of("op_kwargs"))
    if parameter in origin.positional and isinstance(positional, list):
        yield from _given(positional[origin.positional.index(parameter)], origin.span_of("op_args"))


def _given(value: Json, span: Span) -> Iterator[Target]:
    if (tag := tag_of(value)) in ("$tuple", "$set"):
        value = value[tag]
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str) and "{" not in item:
            yield Target(item, span)
