"""What a branching task can choose."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Literal

from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import tag_of
from leoflow_compiler.analysis.branch_targets import FOLLOW_ARGUMENTS
from leoflow_compiler.loading.outcome import BuiltDag

_LATEST_ONLY = "airflow.providers.standard.operators.latest_only.LatestOnlyOperator"
_COLLECTIONS = (ast.List, ast.Tuple, ast.Set, ast.ListComp, ast.SetComp, ast.GeneratorExp)

# The ids that each outcome follows. Failing that, whether an outcome is seen to be a collection.
Choices = list[frozenset[str]] | Literal["several", "unknown"]


def has_alternatives(built: BuiltDag, task: Task) -> bool:
    """LatestOnlyOperator follows all of its children or none."""
    several = task.skips == "branch" and len(built.dag.downstream[task.task_id]) > 1
    return several and _LATEST_ONLY not in built.tasks[task.task_id].lineage


class ChoiceReader:
    """Knows a branch's outcomes only if all of them are written out."""

    def __init__(self, built: BuiltDag) -> None:
        self._built = built

    def choices(self, task: Task) -> Choices:
        function = self._built.tasks[task.task_id].function
        outcomes = []
        several = False
        if all(name in task.args for name in FOLLOW_ARGUMENTS):
            for name in FOLLOW_ARGUMENTS:
                value = task.args[name]
                several |= not isinstance(value, str)
                if tag_of(value) == "$tuple":
                    value = value["$tuple"]
                outcomes.append(_ids(value))
        elif function:
            for returned in _returned(function.node):
                several |= isinstance(returned, _COLLECTIONS)
                outcomes.append(_ids(_literal(returned)))
        children = frozenset(self._built.dag.downstream[task.task_id])
        known = [ids for ids in outcomes if ids is not None and ids <= children]
        if known and len(known) == len(outcomes):
            return known
        if several:
            return "several"
        return "unknown"


def skippable_tasks(dag: Dag) -> set[str]:
    """Those that lie beyond a branch or a short circuit."""
    reached: set[str] = set()
    pending = [task.task_id for task in dag.tasks if task.skips]
    while pending:
        for child in dag.downstream[pending.pop()]:
            if child not in reached:
                reached.add(child)
                pending.append(child)
    return reached


def _returned(function: ast.AST) -> Iterator[ast.expr]:
    pending = list(ast.iter_child_nodes(function))
    values = []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Return) and node.value:
            values.append(node.value)
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            pending.extend(ast.iter_child_nodes(node))
    while values:
        if isinstance(value := values.pop(), ast.IfExp):
            values += [value.body, value.orelse]
        else:
            yield value


def _literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return node


def _ids(value: object) -> frozenset[str] | None:
    items = [] if value is None else value if isinstance(value, list | tuple | set) else [value]
    return frozenset(map(str, items)) if all(isinstance(item, str) for item in items) else None
