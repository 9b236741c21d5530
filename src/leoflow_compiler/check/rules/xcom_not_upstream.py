from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.ancestry import Ancestry
from leoflow_compiler.analysis.pulls import TaskPull, pulls_of
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    pulls = [pull for pull in pulls_of(built) if _needs_its_source_first(pull, built)]
    sources = Ancestry(built.dag, (pull.task_id for pull in pulls))
    pulls = [pull for pull in pulls if not sources.is_upstream(pull.task_id, pull.reader.task_id)]
    readers = Ancestry(built.dag, (pull.reader.task_id for pull in pulls))
    for pull in pulls:
        source, reader = pull.task_id, pull.reader.task_id
        if readers.is_upstream(reader, source):
            message = f"`{reader}` reads the result of `{source}`, which runs after it"
            yield RULE.at(pull.span, message, "reverse the edge, or read another task's result")
        else:
            message = f"`{reader}` reads the result of `{source}`, which may not have run yet"
            help = f"put `{source}` upstream with `>>`; a result makes an edge only when passed as it is"
            yield RULE.at(pull.span, message, help)


def _needs_its_source_first(pull: TaskPull, built: BuiltDag) -> bool:
    # A sensor's function may be waiting for that very result.
    waits = pull.in_function and pull.reader.mode is not None
    return not waits and pull.task_id != pull.reader.task_id and pull.task_id in built.dag.tasks_by_id


_FORMATTED = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        export = BashOperator(task_id="export", bash_command="echo orders.csv")
        load = BashOperator(task_id="load", bash_command=f"load {export.output}")
"""
_FUNCTION = """
    from airflow.sdk import DAG, task

    @task
    def export():
        return "orders.csv"

    @task
    def load(ti):
        print(ti.xcom_pull(task_ids="export"))

    with DAG("orders"):
        [export(), load()]
"""

RULE = Rule(
    id="xcom-not-upstream",
    severity="warning",
    explanation="""
        A task pulls the result of a task that isn't upstream of it. The two may run in either order, so the
        value is sometimes there and sometimes `None`. Neither `xcom_pull` nor a result inside an f-string
        makes an edge.

        Add the edge with `>>`, or pass the result itself as an argument.
    """,
    valid=[
        _FORMATTED.replace("load = ", "export >> "),
        _FUNCTION.replace("[export(), load()]", 'export() >> export.override(task_id="again")() >> load()'),
        _FUNCTION.replace('"export"', '"export", include_prior_dates=True'),
        _FUNCTION.replace("@task\n    def load", "@task.sensor\n    def load"),
    ],
    invalid=[_FORMATTED, _FUNCTION, _FUNCTION.replace("[export(), load()]", "load() >> export()")],
    check_file=once_per_place(check, whole_graph=True),
)
