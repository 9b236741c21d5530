"""The runs for a range of dates."""

from __future__ import annotations

import datetime as dt
import uuid
from collections import deque
from collections.abc import Callable, Iterator

from leoflow_runner.core.database import Database
from leoflow_runner.core.errors import BadRequest
from leoflow_runner.core.records import QUEUED, RUNNING, Run
from leoflow_runner.scheduler.clearing import clear_failures, has_failures
from leoflow_runner.scheduler.creation import EarlierRun, store_run
from leoflow_runner.scheduler.dag_run import DagRun

# Gives the run for a logical date, and with `--task` the run that it takes the other results from.
RunMaker = Callable[[dt.datetime], tuple[Run, EarlierRun | None]]


def store_range(
    database: Database, lead: DagRun, first: dt.datetime, last: dt.datetime, make: RunMaker
) -> list[Run]:
    """Queue a run for each scheduled date, all or nothing, so that an interrupted range can be resumed."""
    dates = lead.executors.scheduled_dates(first, last)
    if not dates:
        raise BadRequest(
            f"`{lead.dag.dag_id}` has no scheduled date from {first.isoformat()} to {last.isoformat()}"
        )
    batch = str(uuid.uuid4())
    runs = []
    with database.transaction():
        for date in dates:
            run, earlier = make(dt.datetime.fromisoformat(date.logical_date))
            run.run_id = _unused_id(database, run)
            run.run_type, run.batch, run.state = "backfill", batch, QUEUED
            run.interval_start, run.interval_end = date.interval_start, date.interval_end
            run.run_after = date.run_after
            store_run(database, run, earlier)
            database.release(run)
            runs.append(run)
    return runs


def _unused_id(database: Database, run: Run) -> str:
    run_id = f"backfill__{run.logical_date}"
    repeats = 1
    while any(database.runs(run.dag_id, run_id)):
        repeats += 1
        run_id = f"backfill__{run.logical_date}__{repeats}"
    return run_id


def has_work_left(database: Database, run: Run) -> bool:
    return run.state in (QUEUED, RUNNING) or has_failures(database, run)


class Batch:
    """Starts a range's runs in the order of their dates, `max_active_runs` at a time.

    `lead` is prepared but never begun. The runs share its hosts, so Airflow is started once, and its slots.
    """

    def __init__(self, database: Database, lead: DagRun, runs: list[Run]) -> None:
        self._database, self._lead = database, lead
        self._active: list[DagRun] = []
        # Each with the run for the date before.
        self.waiting: deque[tuple[Run, Run | None]] = deque()
        for run, previous in zip(runs, [None, *runs], strict=False):
            if has_work_left(database, run):
                self.waiting.append((run, previous))

    def admit(self) -> Iterator[tuple[DagRun, bool]]:
        """Each run that can begin now, and whether it was under way before."""
        self._active = [dag_run for dag_run in self._active if not dag_run.done]
        while self.waiting and len(self._active) < max(self._lead.dag.max_active_runs, 1):
            run, previous = self.waiting.popleft()
            was_running = run.state == RUNNING
            self._take_up(run)
            dag_run = self._lead.for_another_date(run, previous)
            self._active.append(dag_run)
            yield dag_run, was_running

    def _take_up(self, run: Run) -> None:
        """With the lead's artifact and options, which a `--resume` may have changed."""
        self._database.claim(run)
        if run.state not in (QUEUED, RUNNING):
            run.clears += 1
        latest, earlier_document = self._lead.run, run.document
        run.document, run.root = latest.document, latest.root
        run.options, run.mark_success = latest.options, latest.mark_success
        clear_failures(self._database, run, earlier_document)
