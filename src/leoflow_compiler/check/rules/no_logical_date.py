from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.branches import skippable_tasks
from leoflow_compiler.analysis.context_use import dag_context_use
from leoflow_compiler.analysis.run_dates import DateRead, dates_in_code, dates_read_by
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    if context.config.airflow_version == 2 or built.dag.schedule.kind not in ("assets", "assets_or_time"):
        return
    for read in _reads(built, context):
        if read.guarded or read.span in done:
            continue
        outcome = "None" if read.gives_none else "undefined"
        yield RULE.at(
            read.span,
            f"`{read.key}` is {outcome} in a run that assets start, which has no logical date",
            "use `dag_run.run_after`, as in `{{ dag_run.run_after | ds }}`, or the asset event's own data",
            [*read.notes, Note(f"assets start `{built.dag.dag_id}`", built.span_of("schedule"))],
        )


def _reads(built: BuiltDag, context: Context) -> Iterator[DateRead]:
    # A branch may keep a task for the runs that the clock starts.
    spared = skippable_tasks(built.dag) if built.dag.schedule.time else set()
    for task in built.dag.tasks:
        if task.task_id not in spared:
            yield from dates_read_by(built, task, context.config.root)
    yield from dates_in_code(dag_context_use(built), built.code)


def _running(expression: str) -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG, Asset

        with DAG("report", schedule=[Asset("orders")]):
            BashOperator(task_id="write", bash_command="report {{{{ {expression} }}}}")
    """


RULE = Rule(
    id="no-logical-date",
    severity="warning",
    explanation="""
        In Airflow 3, a run that assets start has no logical date and no data interval. Its context lacks
        `ds`, `ts`, `logical_date`, `data_interval_start` and their kin, so a template or function that reads
        one fails. `dag_run.logical_date`, `context.get("ds")` and a parameter `ds=None` give None.

        Use `dag_run.run_after`, or have the producer put the date in the asset event's `extra`. A read that
        has a default, or follows a test for the date or the type of run, isn't reported.
    """,
    valid=[_running("dag_run.run_after | ds"), _running("ds | default('latest')")],
    invalid=[_running("ds")],
    check_file=once_per_place(check),
)
