"""`defaults` and `tasks` of leoflow.yaml: the first yields to the source, and the second overrides it."""

from __future__ import annotations

from dataclasses import replace

from leoflow_artifact.model import Task
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.config.model import Config

# Each setting is a field of Task; its value here is the argument that sets it in source.
_ARGUMENTS = {
    "retries": "retries",
    "retry_delay_seconds": "retry_delay",
    "execution_timeout_seconds": "execution_timeout",
}


def with_task_settings(built: BuiltDag, config: Config) -> tuple[Task, ...]:
    overrides = config.tasks if built.dag.dag_id == config.dag_id else {}
    tasks = []
    for task in built.dag.tasks:
        own = overrides.get(task.task_id, {})
        changes = {}
        for field, argument in _ARGUMENTS.items():
            # An operator's class may set it without any argument.
            in_source = argument in built.tasks[task.task_id].arguments or getattr(task, field) != getattr(
                Task, field
            )
            if field in own:
                changes[field] = own[field]
            elif field in config.defaults and not in_source:
                changes[field] = config.defaults[field]
        tasks.append(replace(task, configured=tuple(changes), **changes) if changes else task)
    return tuple(tasks)
