from __future__ import annotations

from collections.abc import Iterator

from leoflow_artifact.model import Dag, Task
from leoflow_compiler.analysis.known_ids import KnownIds
from leoflow_compiler.analysis.pulls import pulls_of
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context
from leoflow_shim.core.problems import Advice, Rename


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    known = KnownIds(built.dag.tasks_by_id)
    for pull in pulls_of(built):
        if pull.task_id not in built.dag.tasks_by_id and pull.span not in done:
            message = f"`xcom_pull` names `{pull.task_id}`, which is no task of this DAG"
            yield RULE.at(pull.span, message, _help(pull.task_id, pull.reader, built.dag, known))


def _help(name: str, reader: Task, dag: Dag, known: KnownIds) -> str:
    if prefixed := known.with_prefix(name):
        sibling = f"{reader.group}.{name}"
        nearest = sibling if sibling in known.ids else prefixed[0]
        return Advice(f"a task's id includes its group's: write `{nearest}`", [Rename(name, nearest)])
    if name in dag.groups_by_id:
        return f"`{name}` is a group, which has no result; name one of its tasks"
    return known.did_you_mean(name, "name one of its tasks, or give `dag_id=` for another DAG's")


_TEMPLATE = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, TaskGroup

    with DAG("orders"), TaskGroup("eu"):
        export = BashOperator(task_id="export", bash_command="echo orders.csv")
        export >> BashOperator(task_id="load", bash_command="load {{ ti.xcom_pull('export') }}")
"""
_FUNCTION = """
    from airflow.sdk import DAG, task

    @task
    def load(ti):
        print(ti.xcom_pull(task_ids="export"))

    with DAG("orders"):
        load()
"""

RULE = Rule(
    id="xcom-unknown-task",
    severity="warning",
    explanation="""
        `xcom_pull`, in a template or a task's function, names a task that the DAG doesn't have. Airflow
        gives `None` and carries on. Often the group's prefix is missing: `export` in the group `eu` has the
        id `eu.export`.

        Correct the id, or pass the task's `.output`, which needs none. A pull from another DAG or run, or
        with a computed id, isn't checked.
    """,
    valid=[
        _TEMPLATE.replace("'export'", "'eu.export'"),
        _TEMPLATE.replace("'export'", "'export', dag_id='refunds'"),
        _TEMPLATE.replace("'export'", "params.source"),
        _FUNCTION.replace('"export"', '"export", dag_id="refunds"'),
        _FUNCTION.replace('"export"', "ti.task_id"),
    ],
    invalid=[_TEMPLATE, _TEMPLATE.replace("'export'", "task_ids=['eu.export', 'eu']"), _FUNCTION],
    check_file=once_per_place(check, whole_graph=True),
)
