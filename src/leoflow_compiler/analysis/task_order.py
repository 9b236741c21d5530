"""A DAG's tasks, each after those that it depends on."""

from __future__ import annotations

from leoflow_artifact.model import Dag, Task


def upstream_first(dag: Dag) -> list[Task]:
    """Tasks in or below a cycle, which is an error of its own, are left out."""
    waiting = {task.task_id: len(task.depends_on) for task in dag.tasks}
    ordered = [task for task in dag.tasks if not task.depends_on]
    for task in ordered:
        for child in dag.downstream[task.task_id]:
            waiting[child] -= 1
            if not waiting[child]:
                ordered.append(dag.tasks_by_id[child])
    return ordered
