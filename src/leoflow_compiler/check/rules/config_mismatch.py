from __future__ import annotations

import os
from collections.abc import Iterator

from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.project.context import Context
from leoflow_shim.core.suggest import did_you_mean


def check_file(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    config = context.config
    # After an error, what seems to be missing may only not have been built yet.
    if not config.dag_id or any(found.severity == "error" for found in evaluation.diagnostics):
        return
    dags = {built.dag.dag_id: built.dag for built in evaluation.dags}
    if config.dag_id in dags:
        tasks = dags[config.dag_id].tasks_by_id
        for task_id in config.tasks:
            if task_id not in tasks:
                message = f"DAG `{config.dag_id}` has no task `{task_id}`"
                help = did_you_mean(task_id, tasks, "remove these settings")
                yield RULE.at(config.span_of("tasks", task_id), message, help)
    elif dags and context.file == os.path.normpath(os.path.join(config.root, config.dag_source)):
        message = f"{config.dag_source} defines no DAG `{config.dag_id}`"
        yield RULE.at(config.span_of("dag_id"), message, f"name one of its DAGs: {', '.join(dags)}")


_ORDERS = """
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        EmptyOperator(task_id="load")
"""

RULE = Rule(
    id="config-mismatch",
    severity="error",
    explanation="""
        `dag_id` or `tasks` in leoflow.yaml names a DAG or task that the source doesn't define, so its
        settings would be lost. A task inside a group has the group's id in front of its own.
    """,
    valid=[Snippet(_ORDERS, config="dag_id: orders\ntasks: {load: {retries: 2}}")],
    invalid=[
        Snippet(_ORDERS, config="dag_id: orders\ntasks: {lode: {retries: 2}}"),
        Snippet(_ORDERS, config="dag_id: refunds"),
    ],
    check_file=check_file,
)
