"""Makes a run that has ended ready to run again from where it failed."""

from __future__ import annotations

import time
from collections import defaultdict

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import (
    FAILED,
    REMOVED,
    RUNNING,
    SKIPPED,
    UPSTREAM_FAILED,
    Document,
    Instance,
    Run,
    Selection,
)
from leoflow_runner.scheduler.selection import select, with_downstream
from leoflow_runner.scheduler.structure import Structure, reachable
from leoflow_runner.scheduler.task_dates import out_of_dates


def has_failures(database: Database, run: Run) -> bool:
    """A run can succeed although a task failed, if a trigger rule lets the last task run."""
    if run.state == FAILED:
        return True
    return any(_is_broken(run, instance) for instance in database.instances(run))


def clear_failures(database: Database, run: Run, earlier_document: Document) -> None:
    """Clear what failed and all that follows from it. The run's artifact may be newer than its instances."""
    dag = from_document(run.document)
    stored: dict[str, list[Instance]] = defaultdict(list)
    for instance in database.instances(run):
        stored[instance.task_id].append(instance)
    left_out = out_of_dates(dag, run)
    cleared = with_downstream(dag, _to_run_again(dag, run, stored, left_out))
    _add_setups(dag, cleared)

    now, before = Structure(dag).expansions, Structure(from_document(earlier_document)).expansions
    with database.transaction():
        for task_id in stored.keys() - dag.tasks_by_id.keys():
            database.replace_instances(run, task_id, [])
            database.delete_xcoms(run, task_id, None)
        for task_id in dag.tasks_by_id:
            if not run.includes(task_id):
                if task_id not in stored:
                    database.save(run, Instance(task_id, state=SKIPPED))
            elif task_id in cleared:
                indexes = cleared[task_id]
                if now.get(task_id) != before.get(task_id):
                    indexes = None
                _clear(database, run, task_id, stored[task_id], indexes)
                if task_id in left_out:
                    database.replace_instances(run, task_id, [Instance(task_id, state=REMOVED)])
        run.state, run.started, run.ended, run.error = RUNNING, time.time(), None, None
        database.save_run(run)


def _is_broken(run: Run, instance: Instance) -> bool:
    if not run.includes(instance.task_id, instance.map_index):
        return False
    return instance.state in (FAILED, UPSTREAM_FAILED) or instance.abandoned


def _to_run_again(
    dag: Dag, run: Run, stored: dict[str, list[Instance]], left_out: dict[str, str]
) -> Selection:
    """With the tasks that an edit has added, or has brought within the run's date."""
    selection: Selection = {}
    for task_id in dag.tasks_by_id:
        if task_id not in stored:
            select(selection, task_id, None)
        for instance in stored.get(task_id, ()):
            if _is_broken(run, instance) or (instance.state == REMOVED and task_id not in left_out):
                select(selection, task_id, None if instance.map_index < 0 else [instance.map_index])
    return selection


def _add_setups(dag: Dag, cleared: Selection) -> None:
    """As in Airflow, a task runs again between its setups and their teardowns."""
    tasks = dag.tasks_by_id
    work = [task_id for task_id in cleared if not tasks[task_id].teardown]
    for setup in reachable(work, lambda task_id: tasks[task_id].depends_on):
        if not tasks[setup].setup:
            continue
        teardowns = [child for child in dag.downstream[setup] if tasks[child].teardown]
        if not teardowns or not cleared.keys().isdisjoint(teardowns):
            for task_id in (setup, *teardowns):
                cleared.setdefault(task_id, None)


def _clear(
    database: Database, run: Run, task_id: str, instances: list[Instance], indexes: list[int] | None
) -> None:
    """Tries go on being counted, so that each keeps its own log. A whole task is expanded anew."""
    is_expanded = bool(instances) and instances[0].map_index >= 0
    if indexes is None and run.selection:
        indexes = run.selection[task_id]
    if indexes is None or not is_expanded:
        tries = max((instance.tries for instance in instances), default=0)
        database.replace_instances(run, task_id, [Instance(task_id, tries=tries, earlier_tries=tries)])
        database.delete_xcoms(run, task_id, None)
        return
    for instance in instances:
        index, tries = instance.map_index, instance.tries
        if index in indexes and run.includes(task_id, index):
            database.save(run, Instance(task_id, index, tries=tries, earlier_tries=tries))
            database.delete_xcoms(run, task_id, index)
