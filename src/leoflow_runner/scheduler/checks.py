"""Which of a run's tasks will execute, and what is refused or reported before any does."""

from __future__ import annotations

import re

from leoflow_artifact.model import Dag, Task
from leoflow_runner.core import preflight
from leoflow_runner.core.records import Run
from leoflow_runner.scheduler.services import SharedServices
from leoflow_runner.scheduler.task_dates import out_of_dates


def is_marked(run: Run, task: Task) -> bool:
    """By `--mark-success`."""
    return run.mark_success is not None and bool(re.fullmatch(run.mark_success, task.task_id))


def tasks_to_execute(dag: Dag, run: Run, services: SharedServices) -> list[Task]:
    """Raises Refusal if the run can't start."""
    left_out = out_of_dates(dag, run)
    for task_id, reason in left_out.items():
        if run.includes(task_id):
            services.observer.notice(f"`{task_id}` is left out of this run, since {reason}.")
    not_run = left_out.keys() | services.launcher.settings.canned.get(dag.dag_id, {}).keys()
    tasks = []
    for task in dag.tasks:
        if run.includes(task.task_id) and task.task_id not in not_run and not is_marked(run, task):
            tasks.append(task)

    pool_sizes = services.pools.sizes
    preflight.check_conf(dag, tasks, run.conf, run.root)
    preflight.check_pools(tasks, pool_sizes)
    for line in preflight.ignored_settings(dag, tasks, pool_sizes, run.run_type == "backfill"):
        services.observer.notice(line)
    return tasks
