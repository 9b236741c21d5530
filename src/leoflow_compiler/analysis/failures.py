"""Which tasks can fail while their run succeeds. A run's state comes from its last tasks alone."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from leoflow_artifact.model import Task
from leoflow_compiler.analysis.pulls import pulls_of
from leoflow_compiler.analysis.task_order import upstream_first
from leoflow_compiler.loading.code.pieces import Piece, once_for_piece

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag

# A task with one of these runs only after a failure.
_HANDLERS = frozenset({"one_failed", "all_failed"})
# It runs or is skipped after a failure, and so doesn't pass it on. `one_success` and the like are left
# out: they say in so many words that some failures don't matter.
_ABSORBING = _HANDLERS | {"all_done", "all_done_setup_success", "always", "none_skipped", "all_skipped"}
_FAILING_COMMAND = re.compile(r"\bexit +[1-9$]|(^|[;&|]) *false\b", re.MULTILINE)
_ASKS_FOR_STATES = re.compile(r"(^|_)states?$|get_task_instances?$|get_ti_count|xcom_pull")


class HiddenFailure(NamedTuple):
    failing: str
    # The task downstream whose trigger rule hides it.
    hiding: Task


def hidden_failures(built: BuiltDag) -> Iterator[HiddenFailure]:
    tasks = upstream_first(built.dag)
    if not any(task.trigger_rule in _ABSORBING and _counts(task) for task in tasks):
        return
    seen = _seen_by_the_run(built, tasks)
    # For each task, one that does work and whose failure would show in it.
    worker: dict[str, str | None] = {}
    for task in tasks:
        above = list(filter(None, map(worker.get, task.depends_on)))
        if task.trigger_rule in _ABSORBING and _counts(task):
            for parent in task.depends_on:
                failing = worker[parent]
                if failing and parent not in seen and failing not in seen:
                    yield HiddenFailure(failing, task)
                    break
        if task.teardown or task.trigger_rule in _HANDLERS:
            worker[task.task_id] = None
        elif task.type != "empty":
            worker[task.task_id] = task.task_id
        elif task.trigger_rule not in _ABSORBING:
            unseen = [one for one in above if one not in seen]
            worker[task.task_id] = next(iter(unseen), None)
        else:
            worker[task.task_id] = None


def _counts(task: Task) -> bool:
    return not task.teardown or task.on_failure_fail_dagrun


def _seen_by_the_run(built: BuiltDag, tasks: list[Task]) -> set[str]:
    """The tasks whose failure may fail the run."""
    dag = built.dag
    results_read = _results_read(built)
    seen: set[str] = set()
    # Those above a task that looks at how others ended, and fails on purpose.
    watched: set[str] = set()
    for task in reversed(tasks):
        children = [dag.tasks_by_id[one] for one in dag.downstream[task.task_id]]
        if _counts(task) and not any(map(_counts, children)):
            seen.add(task.task_id)
        for child in children:
            if child.task_id in watched or (child.task_id in seen and _fails_on_purpose(built, child)):
                watched.add(task.task_id)
            # A task that needs the result of one that failed is likely to fail too.
            passes_on = child.trigger_rule not in _ABSORBING or (child.task_id, task.task_id) in results_read
            if task.task_id in watched or (child.task_id in seen and passes_on):
                seen.add(task.task_id)
    return seen


def _results_read(built: BuiltDag) -> set[tuple[str, str]]:
    """Pairs of a task and one whose result it takes."""
    pairs = {(pull.reader.task_id, pull.task_id) for pull in pulls_of(built)}
    for task in built.dag.tasks:
        for sources in task.xcom_input.values():
            pairs.update((task.task_id, source) for source in sources)
    return pairs


def _fails_on_purpose(built: BuiltDag, task: Task) -> bool:
    origin = built.tasks[task.task_id]
    is_handler = task.trigger_rule in _HANDLERS
    if task.type == "bash":
        return is_handler and bool(_FAILING_COMMAND.search(str(task.args.get("bash_command"))))
    raises = asks = False
    for piece in origin.code.pieces:
        raises |= _may_fail(piece)
        asks |= _asks_for_states(piece)
    return raises and (is_handler or asks)


@once_for_piece
def _may_fail(piece: Piece) -> bool:
    return any(_is_failure(node, piece) for node in piece.walk())


@once_for_piece
def _asks_for_states(piece: Piece) -> bool:
    return any(
        isinstance(node, ast.Attribute) and _ASKS_FOR_STATES.search(node.attr) for node in piece.walk()
    )


def _is_failure(node: ast.AST, piece: Piece) -> bool:
    match node:
        case ast.Raise(exc=ast.expr() as error):
            return "Skip" not in ast.unparse(error).partition("(")[0]
        case ast.Call(function):
            return piece.source.outline.imported_name(function) == "sys.exit"
        case ast.Return(ast.Constant(str(command))):
            return bool(_FAILING_COMMAND.search(command))
    return isinstance(node, ast.Assert)
