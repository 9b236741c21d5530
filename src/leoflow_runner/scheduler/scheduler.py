"""Drives runs, and any that they trigger, to their end."""

from __future__ import annotations

import datetime as dt
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from leoflow_runner.core.database import Database
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.records import RUNNING, Document, Instance, Run, instant
from leoflow_runner.core.settings import Observer, ProjectSettings
from leoflow_runner.core.triggered import (
    RunKey,
    note_consumer,
    note_triggered,
    triggered_by,
    with_descendants,
)
from leoflow_runner.engines.launcher import Launcher
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Job, Later
from leoflow_runner.process.loop import Loop
from leoflow_runner.requests.base import error_reply, ok_reply, refused
from leoflow_runner.scheduler.batch import Batch, RunMaker, has_work_left, store_range
from leoflow_runner.scheduler.clearing import clear_failures, has_failures
from leoflow_runner.scheduler.consumers import Consumers, DueRun
from leoflow_runner.scheduler.creation import EarlierRun, new_run, store_run
from leoflow_runner.scheduler.dag_run import DagRun
from leoflow_runner.scheduler.services import SharedServices
from leoflow_runner.scheduler.slots import Pools
from leoflow_runner.scheduler.terminal import Terminal


class _TriggerRequest(NamedTuple):
    """A task's request for another run, which waits for `reply`."""

    parent: Run
    instance: Instance
    message: Message
    reply: Later


class Scheduler:
    """The runs of one command, on one event loop.

    `create`, `reopen` and their forms for a range add runs and start no task; `drive` then runs all of them.
    Use it in a `with` block, which leaves no process behind, and after Ctrl-C leaves the runs ready to be
    resumed.
    """

    def __init__(
        self, database: Database, launcher: Launcher, project: ProjectSettings, observer: Observer
    ) -> None:
        self._loop = Loop()
        self._database = database
        self._project = project
        self._services = SharedServices(
            self._loop,
            database,
            launcher,
            project,
            Pools(project.pools),
            observer,
            Terminal(self._loop, observer),
            self._request_run,
        )
        self.consumers = Consumers(self._services)
        # The runs that assets have started, and how many more were refused.
        self.followed: list[Run] = []
        self.refused_consumers = 0
        self._batch: Batch | None = None
        # All that may have processes, and those of them that are being driven.
        self._prepared: list[DagRun] = []
        self._active: list[DagRun] = []
        self._trigger_requests: deque[_TriggerRequest] = deque()

    def __enter__(self) -> Scheduler:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if isinstance(error, KeyboardInterrupt):
                self._interrupt(self._active)
        finally:
            for dag_run in self._prepared:
                dag_run.executors.close()
            self._loop.close()

    def create(self, run: Run, earlier: EarlierRun | None = None) -> None:
        """Check a new run and store it. If this raises Refusal, nothing was stored."""
        dag_run = self._prepare(run)
        store_run(self._database, run, earlier)
        self._activate(dag_run, resumed=False)

    def create_range(self, first: dt.datetime, last: dt.datetime, make: RunMaker) -> list[Run]:
        """Check and store a run for each scheduled date. If this raises Refusal, nothing was stored."""
        pattern, _ = make(first)
        pattern.run_type = "backfill"
        lead = self._prepare(pattern)
        runs = store_range(self._database, lead, first, last, make)
        self._batch = Batch(self._database, lead, runs)
        return runs

    def reopen_range(self, run: Run, document: Document | None) -> list[Run]:
        """Take up all that has failed or is unfinished in the run's range of dates."""
        runs = self._database.batch_of(run)
        for one in runs:
            # This fails if another process is driving it.
            self._database.claim(one)
            self._database.release(one)
        if any(has_work_left(self._database, one) for one in runs):
            lead = self._prepare(replace(run, document=document or run.document))
            self._batch = Batch(self._database, lead, runs)
        for one in runs:
            started = with_descendants(self._database, one)[1:]
            self._resume([other for other in started if other.state == RUNNING], run)
        if not (self._batch or self._active):
            self._services.observer.notice(
                "Each date of that range has succeeded; there is nothing to resume."
            )
        return runs

    def reopen(self, run: Run, document: Document | None = None) -> None:
        """Take up a stored run, and the runs that it triggered and that were interrupted with it.

        One that has ended runs again from where it failed, with `document` as its artifact if that is given.
        """
        unfinished = [one for one in with_descendants(self._database, run) if one.state == RUNNING]
        if run.state != RUNNING and has_failures(self._database, run):
            self._run_again(run, document or run.document)
        elif not unfinished:
            self._services.observer.notice(
                "That run has succeeded, so there is nothing to resume. "
                "Start a new one, or repeat some tasks with --task."
            )
        self._resume(unfinished, run)

    def _resume(self, interrupted: list[Run], run: Run) -> None:
        """With the options of `run`."""
        for one in interrupted:
            self._database.claim(one)
            one.options = replace(run.options, target=one.options.target)
            dag_run = self._prepare(one)
            self._database.save_run(one)
            self._activate(dag_run, resumed=True)

    def _run_again(self, run: Run, document: Document) -> None:
        self._database.claim(run)
        earlier_document, run.document = run.document, document
        run.clears += 1
        dag_run = self._prepare(run)
        clear_failures(self._database, run, earlier_document)
        self._activate(dag_run, resumed=False)

    def drive(self) -> None:
        """Run tasks until every run has ended."""
        while True:
            self._answer_trigger_requests()
            self._start_due_runs()
            if not self._active:
                return
            count = len(self._active)
            for dag_run in list(self._active):
                dag_run.advance()
                if dag_run.done:
                    self._retire(dag_run)
                    self.consumers.note_ended(dag_run.run)
            # The end of a run may let another begin.
            if len(self._active) == count and not self._trigger_requests:
                self._loop.turn()

    def _start_due_runs(self) -> None:
        if self._batch:
            for dag_run, resumed in self._batch.admit():
                self._activate(dag_run, resumed=resumed)
        for due in self.consumers.due([dag_run.run for dag_run in self._active]):
            try:
                self._start_consumer(due)
            except Refusal as refusal:
                self.refused_consumers += 1
                self._services.observer.notice(
                    f"error: `{due.document['dag_id']}` can't be started: {refusal}"
                )

    def _start_consumer(self, due: DueRun) -> None:
        run = new_run(due.document, self._project.root, None, {})
        run.run_type, run.run_id = "asset_triggered", f"asset_triggered__{run.run_after}"
        run.options = replace(due.parent.options, target=None)
        if not self._project.why_airflow2(due.document["source"]):
            run.logical_date = None
        dag_run = self._prepare(run)
        with self._database.transaction():
            store_run(self._database, run)
            note_consumer(self._database, due.parent, run)
            self.consumers.note_started(run, due)
        self.followed.append(run)
        self._activate(dag_run, resumed=False)

    def _prepare(self, run: Run) -> DagRun:
        dag_run = DagRun(run, self._services)
        self._prepared.append(dag_run)
        dag_run.prepare()
        return dag_run

    def _activate(self, dag_run: DagRun, *, resumed: bool) -> None:
        dag_run.begin(resumed=resumed)
        self._active.append(dag_run)

    def _retire(self, dag_run: DagRun) -> None:
        """Close its processes at once, or a DAG that keeps triggering itself would pile them up."""
        self._active.remove(dag_run)
        # A run of a range has no hosts of its own.
        if dag_run in self._prepared:
            self._prepared.remove(dag_run)
            dag_run.executors.close()
        self._database.release(dag_run.run)

    def _interrupt(self, dag_runs: list[DagRun]) -> None:
        stopping: list[Job] = []
        for dag_run in dag_runs:
            stopping += dag_run.interrupt()
        while not all(job.done for job in stopping):
            self._loop.turn()

    def _request_run(self, parent: Run, instance: Instance, message: Message) -> Later:
        """Preparing a run turns the loop, so it can't be done from within a turn."""
        reply = Later()
        self._trigger_requests.append(_TriggerRequest(parent, instance, message, reply))
        return reply

    def _answer_trigger_requests(self) -> None:
        while self._trigger_requests:
            request = self._trigger_requests.popleft()
            try:
                answer = self._trigger(request.parent, request.instance, request.message)
            except Refusal as refusal:
                answer = refused(f"`{request.message['dag_id']}` can't be started: {refusal}")
            request.reply.give(answer)

    def _trigger(self, parent: Run, instance: Instance, message: Message) -> Message:
        key = RunKey(message["dag_id"], message["run_id"])
        existing = next(self._database.runs(key.dag_id, key.run_id), None)
        if existing:
            if triggered_by(self._database, parent, instance) == key:
                # This very try started it, before it was interrupted.
                return ok_reply()
            if not message.get("reset_dag_run"):
                return error_reply("DAGRUN_ALREADY_EXISTS")
            if existing.number == parent.number:
                raise Refusal("a run can't reset itself")

        run = self._requested_run(parent, message)
        if existing:
            # As in Airflow, a run that is reset keeps its conf.
            run.conf = existing.conf
        dag_run = self._prepare(run)
        if existing:
            self._delete(existing)
        note_triggered(self._database, parent, instance, run)
        store_run(self._database, run)
        self._activate(dag_run, resumed=False)
        return ok_reply()

    def _requested_run(self, parent: Run, message: Message) -> Run:
        document = self._artifact_of(message["dag_id"], parent)
        date = instant(message.get("logical_date"))
        run = new_run(document, self._project.root, date, message.get("conf") or {})
        run.run_id = message["run_id"]
        run.options = replace(parent.options, target=None)
        if date is None:
            run.logical_date = None
        return run

    def _artifact_of(self, dag_id: str, parent: Run) -> Document:
        if dag_id == parent.dag_id:
            return parent.document
        document = self._project.find_dag(dag_id)
        if document is None:
            raise Refusal(f"the project in {self._project.root} has no such DAG that compiles")
        return document

    def _delete(self, run: Run) -> None:
        active = [dag_run for dag_run in self._active if dag_run.run.number == run.number]
        if active:
            self._interrupt(active)
            self._retire(active[0])
        elif run.state == RUNNING:
            # This fails if another process is driving it.
            self._database.claim(run)
        self._database.delete_run(run)
