"""What ties a DAG to others: the DAGs that it triggers or waits for, and its assets."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from leoflow_artifact.model import Dag, DagDependency, DependencyKind, Task
from leoflow_artifact.values import Json, tag_of, walk

_TRIGGER = "airflow.providers.standard.operators.trigger_dagrun.TriggerDagRunOperator"
_SENSOR = "airflow.providers.standard.sensors.external_task.ExternalTaskSensor"


def dag_dependencies(dag: Dag, lineages: Mapping[str, Collection[str]]) -> tuple[DagDependency, ...]:
    """`lineages` has the ancestors of each task's class, as far as they are known."""
    found = []
    for kind, name, uri in _assets_in(dag.schedule.assets):
        found.append(DagDependency(kind, "upstream", name, uri))
    for task in dag.tasks:
        found += _of_task(task, {task.operator_class, *lineages.get(task.task_id, ())})
    return tuple(found)


def _of_task(task: Task, classes: Collection[str | None]) -> Iterator[DagDependency]:
    given = {**task.args, **task.attributes}
    if _TRIGGER in classes and "trigger_dag_id" in given:
        yield DagDependency("trigger", "downstream", given["trigger_dag_id"], task_id=task.task_id)
    if _SENSOR in classes and "external_dag_id" in given:
        yield DagDependency("sensor", "upstream", given["external_dag_id"], task_id=task.task_id)
    for kind, name, uri in _assets_in(given.get("outlets")):
        if kind in ("asset", "asset-alias"):
            yield DagDependency(kind, "downstream", name, uri, task.task_id)


def _assets_in(value: Json) -> Iterator[tuple[DependencyKind, Json, Json]]:
    for part in walk(value):
        tag = tag_of(part)
        if tag == "$asset":
            yield "asset", part[tag]["name"], part[tag]["uri"]
        elif tag == "$asset_alias":
            yield "asset-alias", part[tag]["name"], None
        elif tag == "$asset_ref" and "name" in part[tag]:
            yield "asset-name-ref", part[tag]["name"], None
        elif tag == "$asset_ref":
            yield "asset-uri-ref", None, part[tag]["uri"]
