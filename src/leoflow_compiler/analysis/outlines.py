"""What an editor needs of a DAG, even of one with errors: its names, their places and its schedule."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from leoflow_artifact.document import from_document, to_document
from leoflow_artifact.model import Dag
from leoflow_compiler.core.diagnostics import Span

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag


class Member(NamedTuple):
    """A task or a group."""

    id: str
    # None for a group.
    operator: str | None
    group: str | None
    span: Span


class Outline(NamedTuple):
    # Holds only the id and what decides when it runs.
    dag: Dag
    span: Span
    # Those of the DAG and of its tasks.
    params: list[str]
    members: list[Member]

    @staticmethod
    def from_json(held: Mapping[str, Any]) -> Outline:
        members = [Member(name, kind, group, Span(*span)) for name, kind, group, span in held["members"]]
        return Outline(from_document(held["dag"]), Span(*held["span"]), held["params"], members)


def outline_as_json(built: BuiltDag) -> dict[str, Any]:
    dag = built.dag
    params = set(dag.params)
    members = []
    for group in dag.groups:
        members.append(
            Member(group.group_id, None, group.parent, built.groups.get(group.group_id, built.span))
        )
    for task in dag.tasks:
        origin = built.tasks[task.task_id]
        members.append(Member(task.task_id, origin.operator_name, task.group, origin.span))
        params.update(task.params)
    timing = Dag(
        dag.dag_id,
        dag.source,
        dag.schedule,
        start_date=dag.start_date,
        end_date=dag.end_date,
        timezone=dag.timezone,
        catchup=dag.catchup,
    )
    return {"dag": to_document(timing), "span": built.span, "params": sorted(params), "members": members}
