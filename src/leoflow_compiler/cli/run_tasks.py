"""`--task`: which instances run, and the run that the others' results come from."""

from __future__ import annotations

import datetime as dt
import re
import shlex
from collections.abc import Container, Sequence

from leoflow_artifact.model import Dag
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import QUEUED, RunOptions, Selection, instant
from leoflow_runner.scheduler.creation import EarlierRun
from leoflow_runner.scheduler.selection import select, with_downstream
from leoflow_shim.core.suggest import did_you_mean

_INSTANCE = re.compile(r"(.+)\[([0-9]{1,9})\]")


def split_instance(name: str) -> tuple[str, int | None]:
    """`load[2]` as an id and a map index."""
    if match := _INSTANCE.fullmatch(name):
        return match[1], int(match[2])
    return name, None


def selection_of(dag: Dag, names: Sequence[str], downstream: bool) -> Selection:
    """Each name is a task's or a group's id, with or without a map index in brackets."""
    selection: Selection = {}
    for name in names:
        name, index = split_instance(name)
        indexes = None if index is None else [index]
        for task_id in _tasks_named(dag, name):
            task = dag.tasks_by_id[task_id]
            if indexes and not (task.mapping or any(group.mapping for group in dag.groups_of(task))):
                raise UsageError(f"`{task_id}` isn't mapped, so it has no instance {indexes}")
            select(selection, task_id, indexes)
    if downstream:
        return with_downstream(dag, selection)
    return selection


def _tasks_named(dag: Dag, name: str) -> list[str]:
    if name in dag.tasks_by_id:
        return [name]
    if name not in dag.groups_by_id:
        help = did_you_mean(name, [*dag.tasks_by_id, *dag.groups_by_id], "`leoflow graph` shows them")
        raise UsageError(f"the DAG has no task `{name}`; {help}")
    task_ids = []
    for task in dag.tasks:
        if any(group.group_id == name for group in dag.groups_of(task)):
            task_ids.append(task.task_id)
    if not task_ids:
        raise UsageError(f"the group `{name}` has no tasks")
    return task_ids


def earlier_run(database: Database, dag_id: str, date: dt.datetime | None) -> EarlierRun | None:
    """The DAG's latest run for that logical date, or for any if none is given."""
    for run in database.runs(dag_id):
        if run.state != QUEUED and (date is None or instant(run.logical_date) == date):
            return EarlierRun(database, run)
    return None


def missing_variables(earlier: RunOptions, now: RunOptions, environment: Container[str]) -> str | None:
    """A warning, since tasks could mix one environment's XComs with another's defaults."""
    missing = [name for name in earlier.variable_names if name not in environment]
    if not missing:
        return None
    warning = f"warning: the run whose XComs are taken had {', '.join(missing)}, and this one doesn't"
    flags = [f"--env-file {shlex.quote(file)}" for file in earlier.env_files if file not in now.env_files]
    return f"{warning}; it was given {' '.join(flags)}" if flags else warning
