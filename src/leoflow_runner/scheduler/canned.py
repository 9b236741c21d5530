"""Results that a test supplies for tasks, in place of running them."""

from __future__ import annotations

from collections.abc import Iterator

from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json
from leoflow_runner.core.database import Database, XCom
from leoflow_runner.core.records import FAILED, RETURN_KEY, SUCCESS, Instance, Run
from leoflow_runner.native.xcoms import serialised
from leoflow_runner.scheduler.progress import SKIP_KEY
from leoflow_runner.scheduler.structure import reachable


def play(database: Database, run: Run, dag: Dag, instance: Instance, result: object) -> str:
    """Push what the task would have pushed on returning this, and give its state. An exception fails it."""
    if instance.map_index >= 0:
        if not isinstance(result, list) or instance.map_index >= len(result):
            result = ValueError("a mapped task's result must be a list with an item for each instance")
        else:
            result = result[instance.map_index]
    if isinstance(result, BaseException):
        instance.error = f"{type(result).__name__}: {result}"
        return FAILED
    for key, value in _pushes(dag, dag.tasks_by_id[instance.task_id], result):
        length = len(value) if isinstance(value, list | tuple | dict) else None
        database.set_xcom(run, XCom(instance.task_id, key, instance.map_index, serialised(value), length))
    return SUCCESS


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
    if task.skips == "branch":
        chosen = {result} if isinstance(result, str) else set(result or ())
        for other in dag.tasks:
            if any(group.group_id in chosen for group in dag.groups_of(other)):
                chosen.add(other.task_id)
        chosen &= dag.tasks_by_id.keys()
        yield SKIP_KEY, {"followed": sorted(chosen | reachable(chosen, dag.downstream.__getitem__))}
    if task.args.get("multiple_outputs") and isinstance(result, dict):
        yield from result.items()
    if result is not None:
        yield RETURN_KEY, result
