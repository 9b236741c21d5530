"""Creates a run and its task instances. Nothing here starts a process; that is for the scheduler."""

from __future__ import annotations

import datetime as dt
import time
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from leoflow_runner.core.database import Database
from leoflow_runner.core.records import FINISHED, SKIPPED, Document, Instance, Run


class EarlierRun(NamedTuple):
    """The run from which a run of one task takes the other tasks' states and XComs."""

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


def store_run(database: Database, run: Run, earlier: EarlierRun | None = None) -> None:
    """Store the run with an instance of each task, all or nothing, and claim it for this process."""
    task_ids = [task["task_id"] for task in run.document["tasks"]]
    run.started = time.time()
    with database.transaction():
        database.add_run(run)
        database.claim(run)
        for task_id in task_ids:
            instance = Instance(task_id)
            if run.only_task not in (None, task_id):
                instance.state = SKIPPED
            database.save(run, instance)
        if earlier:
            _copy_results(earlier, database, run, set(task_ids) - {run.only_task})


def _copy_results(earlier: EarlierRun, database: Database, run: Run, task_ids: set[str]) -> None:
    copies: dict[str, list[Instance]] = defaultdict(list)
    for instance in earlier.database.instances(earlier.run):
        if instance.state not in FINISHED:
            instance = replace(instance, state=SKIPPED)
        copies[instance.task_id].append(instance)
    for task_id in task_ids & copies.keys():
        database.replace_instances(run, task_id, copies[task_id])
    for xcom in earlier.database.xcoms(earlier.run):
        if xcom.task_id in task_ids:
            database.set_xcom(run, xcom)
