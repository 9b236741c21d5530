from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from leoflow_artifact.model import Task
from leoflow_compiler.analysis.branches import ChoiceReader, has_alternatives
from leoflow_compiler.analysis.task_order import upstream_first
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

# Only this many of the branches above a task are followed, which keeps the work linear.
_NEAREST_BRANCHES = 16
_HELP = 'set `trigger_rule="none_failed_min_one_success"` on it; or, if the skip is meant, `"all_success"`'


def check_dag(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    if branches := [task.task_id for task in built.dag.tasks if has_alternatives(built, task)]:
        yield from _below_branches(built, branches)
    if any(origin.waiting and origin.waiting.soft_fail for origin in built.tasks.values()):
        yield from _below_sensors(built)


def _has_default_rule(built: BuiltDag, task: Task) -> bool:
    return task.trigger_rule == "all_success" and "trigger_rule" not in built.tasks[task.task_id].arguments


def _below_branches(built: BuiltDag, branches: list[str]) -> Iterator[Diagnostic]:
    """A set of a branch's children is an int, with a bit for each."""
    dag, reader = built.dag, ChoiceReader(built)
    bits = {one: {child: 1 << at for at, child in enumerate(dag.downstream[one])} for one in branches}

    @cache
    def outcomes(branch: str) -> list[int] | str:
        choices = reader.choices(dag.tasks_by_id[branch])
        return (
            choices
            if isinstance(choices, str)
            else [sum(bits[branch][one] for one in ids) for ids in choices]
        )

    def is_skipped(branch: str, needed: int, own: int) -> bool:
        """`own` is the join's bit, if it is a child of the branch itself."""
        if needed.bit_count() + bool(own) < 2:
            return False
        if isinstance(known := outcomes(branch), str):
            return known == "unknown" and (bool(own) or needed.bit_count() == len(bits[branch]))
        short = [chosen for chosen in known if chosen & needed != needed]
        return len(short) == len(known) or any(chosen & own for chosen in short)

    # For each task, by branch: the children that must all be followed for it to run.
    needs: dict[str, dict[str, int]] = {}
    for task in upstream_first(dag):
        needed: dict[str, int] = {}
        own = {parent: bits[parent][task.task_id] for parent in task.depends_on if parent in bits}
        if task.trigger_rule == "all_success":
            for parent in task.depends_on:
                for branch, children in needs[parent].items():
                    needed[branch] = needed.get(branch, 0) | children
        elif len(task.depends_on) > 1:
            own = {}
        for branch in list(needed) if len(task.depends_on) > 1 else ():
            if is_skipped(branch, needed[branch], own.get(branch, 0)):
                # What lies below is fixed along with this join.
                children = needed.pop(branch) | own.pop(branch, 0)
                if _has_default_rule(built, task):
                    yield _branch_finding(built, task, branch, children)
        needed |= {branch: bit for branch, bit in own.items() if branch not in needed}
        needs[task.task_id] = dict(list(needed.items())[-_NEAREST_BRANCHES:])


def _branch_finding(built: BuiltDag, join: Task, branch: str, children: int) -> Diagnostic:
    return RULE.at(
        built.tasks[join.task_id].span,
        f"task `{join.task_id}` joins {children.bit_count()} alternatives of the branch `{branch}`, "
        "and is skipped when any path to it is",
        _HELP,
        [Note("the branch", built.tasks[branch].span)],
    )


def _below_sensors(built: BuiltDag) -> Iterator[Diagnostic]:
    # For each task: a nearest sensor at or above it, and the nearest one whose skip would reach it.
    above: dict[str, tuple[str | None, str | None]] = {}
    for task in upstream_first(built.dag):
        paths = [above[parent] for parent in task.depends_on if above[parent][0]]
        sensor = paths[0][0] if paths else None
        soft = next((one for _, one in paths if one), None) if task.trigger_rule == "all_success" else None
        other = next((nearest for nearest, its_soft in paths if its_soft != soft), None) if soft else None
        if soft and other:
            if _has_default_rule(built, task):
                yield RULE.at(
                    built.tasks[task.task_id].span,
                    f"task `{task.task_id}` is skipped when sensor `{soft}` soft-fails, "
                    f"even if sensor `{other}` succeeds",
                    _HELP,
                    [Note("this sensor may end as skipped", built.tasks[soft].span_of("soft_fail"))],
                )
            soft = None
        if waiting := built.tasks[task.task_id].waiting:
            sensor, soft = task.task_id, task.task_id if waiting.soft_fail else soft
        above[task.task_id] = sensor, soft


_BRANCH = """
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, task

    @task.branch
    def pick(logical_date):
        return "full" if logical_date.day == 1 else "partial"

    with DAG("orders"):
        loads = [EmptyOperator(task_id="full"), EmptyOperator(task_id="partial")]
        pick() >> loads >> EmptyOperator(task_id="report")
"""
_SENSORS = """
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG

    with DAG("orders"):
        orders = FileSensor(task_id="orders", filepath="orders.csv", timeout=300)
        refunds = FileSensor(task_id="refunds", filepath="refunds.csv", timeout=300, soft_fail=True)
        [orders, refunds] >> EmptyOperator(task_id="report")
"""

RULE = Rule(
    id="skip-cascade",
    severity="warning",
    explanation="""
        Under the default trigger rule, a task is skipped as soon as one task above it is. So a join below
        the alternatives of a branch is skipped, and so is a join below several sensors when one of them
        soft-fails. The skip runs on down the DAG, and the run counts as a success.

        Give the join `trigger_rule="none_failed_min_one_success"`. If it should be skipped, say so with
        `trigger_rule="all_success"`. Tasks that a branch is seen to follow together aren't alternatives.
    """,
    valid=[
        source.replace('"report"', '"report", trigger_rule="none_failed_min_one_success"')
        for source in (_BRANCH, _SENSORS)
    ],
    invalid=[_BRANCH, _SENSORS],
    check_file=once_per_place(check_dag, whole_graph=True),
)
