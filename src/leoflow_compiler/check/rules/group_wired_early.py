from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from leoflow_compiler.analysis.ancestry import Ancestry
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Note
from leoflow_compiler.loading.outcome import BuiltDag, Evaluation
from leoflow_compiler.project.context import Context


def check_file(evaluation: Evaluation, context: Context) -> Iterable[Diagnostic]:
    starts: set[tuple[object, ...]] = set()
    check = once_per_place(lambda built, *_: _findings(built, starts), whole_graph=True)
    return check(evaluation, context)


def _findings(built: BuiltDag, starts: set[tuple[object, ...]]) -> Iterator[Diagnostic]:
    ends = (end for wiring in built.early_wirings for end in (wiring.other, *wiring.late))
    ancestry = Ancestry(built.dag, ends)
    for wiring in built.early_wirings:
        # Both halves of `a >> group >> b` start at one spot, and have one fix.
        if wiring.span[:3] in starts:
            continue
        for late in wiring.late:
            earlier, later = (wiring.other, late) if wiring.inward else (late, wiring.other)
            if earlier != later and not ancestry.is_upstream(earlier, later):
                starts.add(wiring.span[:3])
                yield RULE.at(
                    wiring.span,
                    f"`{wiring.group_id}` is wired before it has its tasks, so `{later}` doesn't wait for"
                    f" `{earlier}`",
                    "move this line below the group's last task",
                    notes=[Note(f"`{late}` is added later", built.tasks[late].span)],
                )
                break


def _wired(before: str = "pass", after: str = "pass") -> str:
    source = f"""
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG, TaskGroup

        with DAG("orders"):
            start = EmptyOperator(task_id="start")
            with TaskGroup("eu") as group:
                {before}
                load = EmptyOperator(task_id="load")
            {after}
    """
    return re.sub(r" *pass\n", "", source)


RULE = Rule(
    id="group-wired-early",
    severity="warning",
    explanation="""
        `>>` on a task group draws edges to the tasks that the group has at that moment. A task that is added
        later gets none, and runs without waiting, although Airflow's graph view shows the group as wired.

        Wire a group after its `with` block.
    """,
    valid=[
        _wired(after="start >> group"),
        _wired("start >> group", "start >> load"),
        _wired('first = EmptyOperator(task_id="first"); start >> group', "first >> load"),
    ],
    invalid=[
        _wired("start >> group"),
        _wired('EmptyOperator(task_id="first"); group >> start'),
        _wired('first = EmptyOperator(task_id="first"); start >> group'),
    ],
    check_file=check_file,
)
