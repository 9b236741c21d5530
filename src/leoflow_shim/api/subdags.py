"""The DAGs that Airflow 2 finds through a SubDagOperator."""

from __future__ import annotations

from collections.abc import Iterable

from leoflow_artifact.airflow.airflow2.differences import SUBDAG_OPERATOR
from leoflow_shim.api.dag import DAG
from leoflow_shim.core.session import session


def with_subdags(dags: Iterable[DAG]) -> list[DAG]:
    """These DAGs and, at any depth, those that their tasks run. Each is listed once."""
    found = list(dags)
    if session.airflow_version != 2:
        return found
    # The list grows as it is walked.
    for dag in found:
        for subdag in _subdags_of(dag):
            if not any(subdag is known for known in found):
                found.append(subdag)
    return found


def _subdags_of(dag: DAG) -> list[DAG]:
    found = []
    for task in dag.tasks:
        if not any(vars(kind).get("_leo_path") == SUBDAG_OPERATOR for kind in type(task).__mro__):
            continue
        subdag = task._leo.passed.get("subdag", task._leo.given.get("subdag"))
        if not isinstance(subdag, DAG):
            continue
        found.append(subdag)
        # Airflow takes the id as it was written, without the prefix of a group.
        written = task.task_id.removeprefix(task.task_group.child_id(""))
        wanted = f"{dag.dag_id}.{written}"
        if subdag.dag_id != wanted:
            message = f"a sub-DAG is named after its parent and its task, not `{subdag.dag_id}`"
            help = f"give it the id `{wanted}`"
            session.error("invalid-argument", message, help, task._leo_place, argument="subdag")
    return found
