from __future__ import annotations

from collections.abc import Iterator

from leoflow_artifact.airflow import context_keys
from leoflow_artifact.airflow.airflow2 import table
from leoflow_artifact.model import Task
from leoflow_compiler.analysis.callees import signature_of
from leoflow_compiler.analysis.context_use import supplied_by
from leoflow_compiler.analysis.isolation import isolation_of
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.check.task_snippets import on_airflow_2
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin
from leoflow_compiler.project.context import Context

_PASS_THE_CONTEXT = frozenset(
    {
        "airflow.providers.standard.operators.python.PythonOperator",
        "airflow.providers.standard.sensors.python.PythonSensor",
    }
)


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        count = supplied_by(task).positional
        if origin.function is None or not count:
            continue
        signature = signature_of(origin.function)
        parameters = [*signature.posonlyargs, *signature.args, *filter(None, [signature.vararg])]
        reserved = _keys_passed(task, origin, context.config.airflow_version)
        for parameter in parameters[:count]:
            if parameter.arg in reserved:
                message = (
                    f"`{parameter.arg}` is a key of the task's context, so it can't be given by position"
                )
                note = Note("it is given here", origin.span_of("op_args"))
                yield RULE.at(
                    origin.function.source.span_of(parameter), message, "rename the parameter", [note]
                )


def _keys_passed(task: Task, origin: TaskOrigin, airflow_version: int) -> set[str]:
    if task.decorator != "task.bash" and _PASS_THE_CONTEXT.isdisjoint(origin.lineage):
        return set()
    keys = set(context_keys.KEYS_IN_BOTH)
    keys |= table.CONTEXT_KEYS.keys() if airflow_version == 2 else context_keys.KEYS_SINCE_3
    if isolation_of(task, origin):
        keys -= context_keys.KEYS_NEVER_SENT
        if task.args.get("system_site_packages") is False or task.args.get("expect_airflow") is False:
            keys &= context_keys.KEYS_ALWAYS_SENT
    return keys


_TASK = """
    from airflow.sdk import DAG, task

    @task
    def load(params):
        print(params)

    with DAG("orders"):
        load({"size": 3})
"""
_OPERATOR = """
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG

    def load(table, ds):
        print(table, ds)

    with DAG("orders"):
        PythonOperator(task_id="load", python_callable=load, op_args=["orders", "{{ ds }}"])
"""

RULE = Rule(
    id="reserved-argument",
    severity="warning",
    explanation="""
        A task's function is given an argument by position, and the parameter has the name of a context key,
        such as `params`, `ds`, `conn`, `task` or `run_id`. The DAG loads, and Airflow refuses the call when
        the task runs.

        Rename the parameter. If you want the context's value, leave the argument out.
    """,
    valid=[
        _TASK.replace("params", "options"),
        _TASK.replace("params", "conf"),
        _TASK.replace("params", "reason"),
        _TASK.replace("load({", "load(params={"),
        _TASK.replace("params", "conn").replace("@task", "@task.virtualenv"),
        _OPERATOR.replace(', "{{ ds }}"', ""),
    ],
    invalid=[
        _TASK,
        _OPERATOR,
        _TASK.replace("@task", "@task.bash"),
        _TASK.replace("@task", "@task.sensor"),
        _TASK.replace("@task", "@task.virtualenv"),
        on_airflow_2(_TASK.replace("params", "conf")),
    ],
    check_file=once_per_place(check),
)
