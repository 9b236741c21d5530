from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from leoflow_compiler.check.rule import DagSummary, Rule, Snippet
from leoflow_compiler.config.model import Config
from leoflow_compiler.diagnostics import Diagnostic, Note


def check_project(dags: Sequence[DagSummary], config: Config) -> Iterator[tuple[DagSummary, Diagnostic]]:
    first_with_id: dict[str, DagSummary] = {}
    for dag in dags:
        first = first_with_id.setdefault(dag.dag_id, dag)
        # Evaluation reports an id that is repeated within one file.
        if first.file == dag.file:
            continue
        earlier, later = (os.path.relpath(each.file, config.root) for each in (first, dag))
        finding = RULE.at(
            dag.span,
            f"the DAG id `{dag.dag_id}` is used by both {earlier} and {later}",
            "give one of them another `dag_id`, or list the unwanted file in .airflowignore",
            notes=[Note("first used here", first.span)],
            cause=dag.dag_id,
        )
        yield first, finding
        yield dag, finding


_ORDERS = """
    from airflow.sdk import DAG

    dag = DAG("orders")
"""

RULE = Rule(
    id="duplicate-dag-id",
    severity="error",
    explanation="""
        Two DAGs of a project have the same id. Airflow would run whichever it parsed last, and both
        would have the same artifact, so neither file is compiled.

        Importing a DAG from another DAG file repeats it too. Move what they share into a helper module.
    """,
    valid=[Snippet(_ORDERS, files={"refunds.py": _ORDERS.replace("orders", "refunds")})],
    invalid=[Snippet(_ORDERS, files={"orders_copy.py": _ORDERS})],
    check_project=check_project,
)
