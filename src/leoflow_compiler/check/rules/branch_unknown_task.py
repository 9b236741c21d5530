from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from leoflow_artifact.model import Dag, Task
from leoflow_compiler.analysis.branch_targets import built_on_same_condition, targets_of
from leoflow_compiler.analysis.known_ids import KnownIds
from leoflow_compiler.analysis.returned import UNKNOWN
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context
from leoflow_shim.core.problems import extended
from leoflow_shim.core.suggest import suggestion

_PREFIX = "An id starts with that of its group"


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    branches = [task for task in built.dag.tasks if task.skips == "branch"]
    if not branches:
        return
    ids = sorted({*built.dag.tasks_by_id, *built.dag.groups_by_id})
    for task in branches:
        followers = KnownIds(_followers(built.dag, task))
        for target in targets_of(built, task):
            if target.span in done or target.text in followers.ids:
                continue
            start, computed, _ = target.text.partition(UNKNOWN)
            if computed and _any_starts_with(start, ids):
                continue
            meant = _with_prefix(start, followers, whole=not computed)
            exists = start in built.dag.tasks_by_id or start in built.dag.groups_by_id
            if computed:
                message = f"this branch returns an id that starts with `{start}`, and the DAG has none"
            elif not exists:
                message = f"this branch can choose `{start}`, which is no task or group of the DAG"
            elif meant:
                message = f"this branch can choose `{start}`, which doesn't follow it"
            else:
                continue
            if meant:
                help = extended(suggestion(start, meant), after=f" {_PREFIX}")
            elif built_on_same_condition(target, start):
                continue
            else:
                help = followers.did_you_mean(
                    start, "give the id of a task that follows it, or None to skip all"
                )
            notes = [Note(f"the branch `{task.task_id}`", built.tasks[task.task_id].span)]
            yield RULE.at(target.span, message, help, notes)


def _any_starts_with(start: str, sorted_ids: list[str]) -> bool:
    index = bisect_left(sorted_ids, start)
    return index < len(sorted_ids) and sorted_ids[index].startswith(start)


def _followers(dag: Dag, branch: Task) -> set[str]:
    """The branch's children, and their groups."""
    followers = set(dag.downstream[branch.task_id])
    for child in dag.downstream[branch.task_id]:
        followers.update(group.group_id for group in dag.groups_of(dag.tasks_by_id[child]))
    return followers


def _with_prefix(name: str, followers: KnownIds, *, whole: bool) -> str | None:
    if whole:
        return min(followers.with_prefix(name), default=None)
    return min((one for one in followers.ids if f".{name}" in one), default=None)


def _choosing(task_id: str) -> str:
    return f"""
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG, TaskGroup, task

        with DAG("orders"), TaskGroup("load"):

            @task.branch
            def choose():
                return "{task_id}"

            choose() >> [EmptyOperator(task_id="full"), EmptyOperator(task_id="changes")]
    """


RULE = Rule(
    id="branch-unknown-task",
    severity="warning",
    explanation="""
        A branch can choose an id that is no task or task group of its DAG, and fails when it does. Usually
        the group's prefix is missing: inside the group `load`, the task `full` is `load.full`. If another
        task has the short id, the branch doesn't fail, but skips the task that was meant.

        Ids are read from `follow_task_ids_if_true` and `follow_task_ids_if_false`, and from what the function
        or `choose_branch` returns, also through variables, dicts and helpers. Of a computed id, only the
        start is checked.
    """,
    valid=[_choosing("load.full")],
    invalid=[_choosing("full"), _choosing("load.ful")],
    check_file=once_per_place(check, whole_graph=True),
)
