from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from leoflow_compiler.check.rule import DagSummary, ProjectSummary, Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Note


def check_project(project: ProjectSummary) -> Iterator[tuple[DagSummary, Diagnostic]]:
    first_with_id: dict[str, DagSummary] = {}
    for dag in project.named:
        first = first_with_id.setdefault(dag.dag_id, dag)
        # Evaluation reports an id that is repeated within one file.
        if first.file != dag.file:
            finding = _finding(dag, first, project.config.root, "first used here")
            yield first, finding
            yield dag, finding
    # Without a leoflow.yaml, a work tree may hold several deployments.
    for other in project.others if project.thorough and project.config.file else ():
        if named := first_with_id.get(other.dag_id):
            finding = _finding(named, other, project.config.root, "also used here")
            yield named, replace(finding, severity="warning")


def _finding(dag: DagSummary, other: DagSummary, root: str, note: str) -> Diagnostic:
    earlier, later = (os.path.relpath(file, root) for file in sorted([dag.file, other.file]))
    return RULE.at(
        dag.span,
        f"the DAG id `{dag.dag_id}` is used by both {earlier} and {later}",
        "give one of them another `dag_id`, or list the unwanted file in .airflowignore or under `exclude:`",
        notes=[Note(note, other.span)],
        cause=dag.dag_id,
    )


_ORDERS = """
    from airflow.sdk import DAG

    dag = DAG("orders")
"""

RULE = Rule(
    id="duplicate-dag-id",
    severity="error",
    explanation="""
        Two DAGs of a project have the same id. Airflow would run whichever it parsed last, and both
        would have the same artifact, so neither file is compiled. When `check` is given only one of the two,
        in a project with a leoflow.yaml, this is a warning.

        Importing a DAG from another DAG file repeats it too. Move what they share into a helper module.
    """,
    valid=[Snippet(_ORDERS, files={"refunds.py": _ORDERS.replace("orders", "refunds")})],
    invalid=[Snippet(_ORDERS, files={"orders_copy.py": _ORDERS})],
    check_project=check_project,
)
