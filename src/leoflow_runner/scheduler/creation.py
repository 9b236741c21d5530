"""Creates a run and its task instances. Nothing here starts a process; that is for the scheduler."""

from __future__ import annotations

import datetime as dt
import time
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from leoflow_artifact.document import from_document
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import FINISHED, REMOVED, SKIPPED, Document, Instance, Run, instant
from leoflow_runner.core.settings import ProjectSettings
from leoflow_runner.scheduler.task_dates import out_of_dates


class EarlierRun(NamedTuple):
    """The run from which a run of some tasks takes the other tasks' states and XComs."""

    # A dry run is kept in memory, so this may not be the new run's database.
    database: Database
    run: Run


def new_run(document: Document, root: str, date: dt.datetime | None, conf: dict[str, Any]) -> Run:
    """A manual run that isn't stored yet. Its logical date is now, unless one is given."""
    now = dt.datetime.now(dt.UTC)
    return Run(
        dag_id=document["dag_id"],
        run_id=f"manual__{now.isoformat()}",
        logical_date=(date or now).astimezone(dt.UTC).isoformat(),
        run_after=now.isoformat(),
        conf=conf,
        document=document,
        root=root,
        started=now.timestamp(),
    )


def requested_run(
    document: Document,
    project: ProjectSettings,
    date: dt.datetime | None,
    conf: dict[str, Any] | None,
    earlier: EarlierRun | None,
) -> Run:
    """A run that a user asks for. What they leave out is taken from the earlier run, if there is one."""
    if earlier and date is None:
        date = instant(earlier.run.logical_date)
    if earlier and conf is None:
        conf = earlier.run.conf
    run = new_run(document, project.root, date, conf or {})
    dag = from_document(document)
    if date is None and dag.schedule.kind == "assets" and not project.why_airflow2(dag.source):
        # Airflow 3 gives none to a run that assets start.
        run.logical_date = None
    return run


def store_run(database: Database, run: Run, earlier: EarlierRun | None = None) -> None:
    """Store the run with an instance of each task, all or nothing, and claim it for this process."""
    dag = from_document(run.document)
    left_out = out_of_dates(dag, run)
    run.started = time.time()
    with database.transaction():
        database.add_run(run)
        database.claim(run)
        for task_id in dag.tasks_by_id:
            instance = Instance(task_id)
            if not run.includes(task_id):
                instance.state = SKIPPED
            elif task_id in left_out:
                instance.state = REMOVED
            database.save(run, instance)
        if earlier:
            _copy_results(earlier, database, run, dag.tasks_by_id.keys() - left_out.keys())


def _copy_results(earlier: EarlierRun, database: Database, run: Run, task_ids: set[str]) -> None:
    """Of all but the instances that the new run will run itself."""
    copies: dict[str, list[Instance]] = defaultdict(list)
    for instance in earlier.database.instances(earlier.run):
        if run.includes(instance.task_id, instance.map_index):
            instance = Instance(instance.task_id, instance.map_index)
        elif instance.state not in FINISHED:
            instance = replace(instance, state=SKIPPED, deferral=None)
        copies[instance.task_id].append(instance)

    copied = set()
    for task_id in task_ids & copies.keys():
        chosen = (run.selection or {}).get(task_id, [])
        # A task that runs whole, or at an index that the earlier run lacks, is expanded anew.
        if chosen is not None and {instance.map_index for instance in copies[task_id]}.issuperset(chosen):
            database.replace_instances(run, task_id, copies[task_id])
            copied.add(task_id)
    if earlier.database is database:
        database.asset_events.consume(run, database.asset_events.consumed_by(earlier.run))
    for xcom in earlier.database.xcoms(earlier.run):
        if xcom.task_id in copied and not run.includes(xcom.task_id, xcom.map_index):
            database.set_xcom(run, xcom)
