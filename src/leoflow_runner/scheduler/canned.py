"""Results that a test supplies for tasks, in place of running them."""

from __future__ import annotations

import json
from collections.abc import Iterator

from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json
from leoflow_runner.core.database import Database, XCom
from leoflow_runner.core.expansion import mapped_over
from leoflow_runner.core.records import FAILED, RETURN_KEY, SKIPPED, SUCCESS, Instance, Run
from leoflow_runner.native.xcoms import serialised
from leoflow_runner.scheduler.progress import SKIP_KEY
from leoflow_runner.scheduler.structure import reachable


def play(database: Database, run: Run, dag: Dag, instance: Instance, result: object) -> str:
    """Push what the task would have pushed on returning this, and give its state. An exception fails it."""
    task = dag.tasks_by_id[instance.task_id]
    if instance.map_index >= 0:
        if not isinstance(result, list) or instance.map_index >= len(result):
            result = ValueError("a mapped task's result must be a list with an item for each instance")
        else:
            result = result[instance.map_index]
    if task.mode and isinstance(result, bool):
        # A sensor's truth value says whether its condition is met, and is no XCom.
        if result:
            return SUCCESS
        if task.args.get("soft_fail"):
            return SKIPPED
        instance.error = "AirflowSensorTimeout: the sensor's result is False, so its condition is never met"
        return FAILED
    if isinstance(result, BaseException):
        return _raised(instance, result)
    try:
        xcoms = [_xcom(instance, key, value) for key, value in _pushes(dag, task, result)]
    except (TypeError, ValueError) as error:
        return _raised(instance, error)
    for xcom in xcoms:
        database.set_xcom(run, xcom)
    return SUCCESS


def _raised(instance: Instance, error: BaseException) -> str:
    # By name, since a test may have no Airflow to take the class from.
    if any(kind.__name__ == "AirflowSkipException" for kind in type(error).__mro__):
        return SKIPPED
    instance.error = f"{type(error).__name__}: {error}"
    return FAILED


def _xcom(instance: Instance, key: str, value: object) -> XCom:
    stored = serialised(value)
    try:
        json.dumps(stored, allow_nan=False)
    except ValueError:
        raise ValueError(f"the XCom `{key}` holds NaN or an infinity, which Airflow can't send") from None
    length = len(value) if isinstance(value, list | tuple | dict) else None
    return XCom(instance.task_id, key, instance.map_index, stored, length)


def store_as_ended(database: Database, run: Run, dag: Dag, task: Task, result: object) -> None:
    """For a task that a partial run leaves out."""
    instances = [Instance(task.task_id)]
    is_mapped = task.mapping or any(group.mapping for group in dag.groups_of(task))
    if is_mapped and isinstance(result, list) and result:
        instances = [Instance(task.task_id, index) for index in range(len(result))]
    database.delete_xcoms(run, task.task_id, None)
    for instance in instances:
        instance.state = play(database, run, dag, instance, result)
    database.replace_instances(run, task.task_id, instances)


def short_circuited(dag: Dag, task: Task, result: object) -> list[str]:
    """The tasks that a short circuit skips on this result."""
    if task.skips != "skip" or result:
        return []
    task_ids = set(dag.downstream[task.task_id])
    if task.args.get("ignore_downstream_trigger_rules", True):
        task_ids = reachable([task.task_id], dag.downstream.__getitem__)
    return [task_id for task_id in sorted(task_ids) if not dag.tasks_by_id[task_id].teardown]


def _pushes(dag: Dag, task: Task, result: Json) -> Iterator[tuple[str, Json]]:
    """Raises TypeError or ValueError on a result that would fail the task in Airflow."""
    if task.skips == "branch":
        yield SKIP_KEY, {"followed": _followed(dag, result)}
    elif task.mapping and (skipped := short_circuited(dag, task, result)):
        yield SKIP_KEY, {"skipped": skipped}
    if not task.args.get("do_xcom_push", True):
        return
    is_mapped = task.mapping or any(group.mapping for group in dag.groups_of(task))
    if not is_mapped and task.task_id in mapped_over(dag) and not isinstance(result, list | tuple | dict):
        raise TypeError(f"tasks are mapped over this result, so it can't be a {type(result).__name__}")
    if result is None:
        return
    if task.args.get("multiple_outputs"):
        if not isinstance(result, dict) or not all(isinstance(key, str) for key in result):
            raise TypeError("with `multiple_outputs`, the result must be a dict whose keys are text")
        yield from result.items()
    yield RETURN_KEY, result


def _followed(dag: Dag, result: Json) -> list[str]:
    if not isinstance(result, str | list | tuple | set | None):
        raise TypeError("a branch must return the id of a task or group, a list of them, or None")
    names = [result] if isinstance(result, str) else result or []
    chosen = set()
    for name in names:
        members = set()
        for task in dag.tasks:
            if name == task.task_id or any(group.group_id == name for group in dag.groups_of(task)):
                members.add(task.task_id)
        if not members:
            raise ValueError(f"the branch chose `{name}`, which is no task or group of `{dag.dag_id}`")
        chosen |= members
    return sorted(chosen | reachable(chosen, dag.downstream.__getitem__))
