"""What a DAG says of other DAGs, and what they can refer to in it, as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json, duration_seconds, tag_of
from leoflow_compiler.analysis.branches import skippable_tasks
from leoflow_compiler.analysis.schedules import crons_of
from leoflow_compiler.analysis.sensors import argument, may_be_mapped_over
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin

_SENSOR = "airflow.providers.standard.sensors.external_task.ExternalTaskSensor"
TRIGGER = "airflow.providers.standard.operators.trigger_dagrun.TriggerDagRunOperator"
_MEMBERS = {"external_task_id": "task", "external_task_ids": "task", "external_task_group_id": "task group"}


def references_of(built: BuiltDag) -> dict[str, Any]:
    dag = built.dag
    facts: dict[str, Any] = {
        "task": [task.task_id for task in dag.tasks],
        "task group": [group.group_id for group in dag.groups],
        "clock": _clock(dag),
        "by_assets": dag.schedule.kind == "assets",
        "references": [],
        # The DAGs that it starts with a logical date of its choosing; None for one that isn't known.
        "dates_given_to": [],
    }
    skippable = skippable_tasks(dag)
    for task in dag.tasks:
        origin = built.tasks[task.task_id]
        if task.operator_class == _SENSOR:
            # A branch or `soft_fail` may be there for the runs that have nothing to wait for.
            every_run = task.task_id not in skippable and not (origin.waiting and origin.waiting.soft_fail)
            for reference in _references(task, origin, "external_dag_id"):
                facts["references"].append({**reference, "every_run": every_run})
        elif TRIGGER in origin.lineage:
            # A subclass may rework its arguments.
            plain = task.operator_class == TRIGGER
            facts["references"] += _references(task, origin, "trigger_dag_id") if plain else ()
            if not plain or any(_may_be_set(task, name) for name in ("logical_date", "execution_date")):
                target = argument(task, "trigger_dag_id")
                facts["dates_given_to"].append(target if plain and _is_plain(target) else None)
    return facts


def _references(task: Task, origin: TaskOrigin, name: str) -> Iterator[dict[str, Any]]:
    members = [
        [kind, member, origin.span_of(source)]
        for source, kind in _MEMBERS.items()
        for member in _names(task, source)
    ]
    shift = _shift(task) if name == "external_dag_id" else None
    for dag_id in _names(task, name):
        yield {
            "task_id": task.task_id,
            "dag_id": dag_id,
            "span": origin.span_of(name),
            "members": members,
            "shift": shift,
            "shift_span": origin.arguments.get("execution_delta", origin.span_of(name)),
        }


def _names(task: Task, name: str) -> list[str]:
    """The ids that an argument gives in so many words, also where the task is mapped over them."""
    value = argument(task, name)
    if task.mapping and task.mapping.kind == "expand":
        value = task.mapping.over.get(name, value)
    return [item for item in _items(value) if _is_plain(item)]


def _items(value: Json) -> list[Json]:
    if (tag := tag_of(value)) in ("$tuple", "$set", "$frozenset"):
        value = value[tag]
    return value if isinstance(value, list) else [value]


def _is_plain(value: Json) -> bool:
    return isinstance(value, str) and bool(value) and "{" not in value


def _may_be_set(task: Task, name: str) -> bool:
    return argument(task, name) is not None or may_be_mapped_over(task, name)


def _shift(task: Task) -> float | None:
    """How many seconds before its own logical date a sensor looks; None if that isn't known."""
    if _may_be_set(task, "execution_date_fn") or may_be_mapped_over(task, "execution_delta"):
        return None
    delta = argument(task, "execution_delta")
    return 0 if delta is None else duration_seconds(delta)


def _clock(dag: Dag) -> dict[str, Any] | None:
    """For a DAG that only crons start. Each logical date lies `lag` seconds before one of their times."""
    schedule = dag.schedule
    lag = duration_seconds(schedule.args.get("interval", 0))
    if schedule.kind not in ("cron", "multi_cron") or lag is None:
        return None
    zone = schedule.timezone or "UTC"
    written = ", ".join(f"`{cron}`" for cron in schedule.expressions or [schedule.expression])
    return {"crons": crons_of(schedule), "zone": zone, "lag": lag, "text": f"{written} in {zone}"}
