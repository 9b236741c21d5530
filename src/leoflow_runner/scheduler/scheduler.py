"""Runs a DAG, and any that it triggers, to the end."""

from __future__ import annotations

import contextlib
import datetime as dt
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from leoflow_runner.core.errors import BadRequest, Refusal
from leoflow_runner.core.records import FINISHED, RUNNING, SKIPPED, Instance, Run, instant
from leoflow_runner.core.settings import Observer, Project
from leoflow_runner.core.state import State
from leoflow_runner.engines.launcher import Launcher
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Later
from leoflow_runner.process.loop import Loop
from leoflow_runner.requests.base import error_reply, refused
from leoflow_runner.scheduler.dag_run import DagRun, Surroundings
from leoflow_runner.scheduler.slots import Pools
from leoflow_runner.scheduler.triggered import note_triggered, triggered_by


def new_run(
    document: dict[str, Any], root: str, date: dt.datetime | None, conf: dict[str, Any], **more: Any
) -> Run:
    now = dt.datetime.now(dt.UTC)
    given = {
        "run_id": f"manual__{now.isoformat()}",
        "logical_date": (date or now).astimezone(dt.UTC).isoformat(),
    }
    details: dict[str, Any] = {**given, "run_after": now.isoformat(), **more}
    return Run(
        document["dag_id"], conf=conf, document=document, root=root, started=now.timestamp(), **details
    )


class Scheduler:
    def __init__(self, state: State, launcher: Launcher, project: Project, observer: Observer) -> None:
        self._loop, self._state, self._project = Loop(), state, project
        self._around = Surroundings(
            self._loop, state, launcher, project, Pools(project.pools), observer, self._ask_for_run
        )
        self._runs: list[DagRun] = []
        self._begun: list[DagRun] = []
        self._asked: deque[tuple[Later, DagRun, Instance, Message]] = deque()

    def run(self, run: Run, earlier: tuple[State, Run] | None = None) -> None:
        """`earlier` is the run from which a run of one task takes the others' states and XComs."""
        with self._closing():
            self._begin(self._prepared(run), earlier)
            self._drive()

    def resume(self, run: Run) -> None:
        """Also the runs that it triggered and that were cut short with it."""
        with self._closing():
            family = {run.number: run}
            pending = [run]
            while pending:
                for dag_id, run_id in triggered_by(self._state, pending.pop()).values():
                    found = [one for one in self._state.runs(dag_id, run_id) if one.number not in family]
                    family |= {one.number: one for one in found}
                    pending += found
            unfinished = [one for one in family.values() if one.state == RUNNING]
            if not unfinished:
                self._around.observer.notice(
                    "That run has ended, so there is nothing to resume. "
                    "Start a new one, or repeat one task with --task."
                )
            for one in unfinished:
                self._state.claim(one)
                self._start(self._prepared(one), resumed=True)
            self._drive()

    def _prepared(self, run: Run) -> DagRun:
        self._runs.append(dag_run := DagRun(run, self._around))
        dag_run.prepare()
        return dag_run

    def _start(self, dag_run: DagRun, *, resumed: bool) -> None:
        dag_run.begin(resumed=resumed)
        self._begun.append(dag_run)

    def _begin(self, dag_run: DagRun, earlier: tuple[State, Run] | None = None) -> None:
        run = dag_run.run
        run.started = time.time()
        with self._state.together():
            self._state.add_run(run)
            self._state.claim(run)
            for task in dag_run.dag.tasks:
                passive = run.only_task not in (None, task.task_id)
                self._state.save(run, Instance(task.task_id, state=SKIPPED if passive else None))
            if earlier:
                self._copy(*earlier, dag_run)
        self._start(dag_run, resumed=False)

    def _copy(self, state: State, earlier: Run, dag_run: DagRun) -> None:
        wanted = dag_run.dag.tasks_by_id.keys() - {dag_run.run.only_task}
        instances: dict[str, list[Instance]] = {}
        for instance in state.instances(earlier):
            finished = instance if instance.state in FINISHED else replace(instance, state=SKIPPED)
            instances.setdefault(instance.task_id, []).append(finished)
        for task_id in wanted & instances.keys():
            self._state.replace_instances(dag_run.run, task_id, instances[task_id])
        for xcom in state.xcoms(earlier):
            if xcom.task_id in wanted:
                self._state.set_xcom(dag_run.run, xcom)

    def _ask_for_run(self, parent: DagRun, instance: Instance, message: Message) -> Later:
        """Getting a run ready turns the loop, so it can't be done from within a turn."""
        self._asked.append((later := Later(), parent, instance, message))
        return later

    def _trigger(self, parent: DagRun, instance: Instance, message: Message) -> Message:
        dag_id, run_id, agreed = message["dag_id"], message["run_id"], {"type": "OKResponse", "ok": True}
        existing = next(self._state.runs(dag_id, run_id), None)
        if existing and triggered_by(self._state, parent.run).get(str(instance.attempt)) == [dag_id, run_id]:
            # This very try started it, before it was cut short.
            return agreed
        if existing and not message.get("reset_dag_run"):
            return error_reply("DAGRUN_ALREADY_EXISTS")
        if existing and existing.number == parent.run.number:
            raise Refusal("a run can't reset itself")
        document = parent.run.document if dag_id == parent.run.dag_id else self._project.find_dag(dag_id)
        if document is None:
            raise Refusal(f"the project in {self._project.root} has no such DAG that compiles")
        date = instant(message.get("logical_date"))
        # As in Airflow, a run that is reset keeps its conf.
        conf = existing.conf if existing else message.get("conf") or {}
        dateless = {} if date else {"logical_date": None}
        dag_run = self._prepared(new_run(document, self._project.root, date, conf, run_id=run_id, **dateless))
        if existing:
            self._discard(existing)
        note_triggered(self._state, parent.run, instance, dag_run.run)
        self._begin(dag_run)
        return agreed

    def _discard(self, run: Run) -> None:
        if own := [dag_run for dag_run in self._begun if dag_run.run.number == run.number]:
            self._stop(own)
            self._retire(own[0])
        elif run.state == RUNNING:
            self._state.claim(run)
        self._state.delete_run(run)

    def _drive(self) -> None:
        while True:
            while self._asked:
                later, parent, instance, message = self._asked.popleft()
                try:
                    later.give(self._trigger(parent, instance, message))
                except Refusal as refusal:
                    later.give(refused(f"`{message['dag_id']}` can't be started: {refusal}"))
            for dag_run in list(self._begun):
                dag_run.advance()
                if dag_run.done:
                    self._retire(dag_run)
            if not self._begun:
                return
            if not self._asked:
                self._loop.turn()

    def _retire(self, dag_run: DagRun) -> None:
        """At once, or a DAG that keeps triggering itself would pile up processes."""
        self._begun.remove(dag_run)
        self._runs.remove(dag_run)
        dag_run.executors.close()
        self._state.release(dag_run.run)

    def _stop(self, dag_runs: list[DagRun]) -> None:
        stopping = [job for dag_run in dag_runs for job in dag_run.interrupt()]
        while not all(job.done for job in stopping):
            self._loop.turn()

    @contextlib.contextmanager
    def _closing(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self._stop(self._begun)
            raise
        finally:
            for dag_run in self._runs:
                dag_run.executors.close()
            self._loop.close()


def find_run(state: State, run_id: str | None, dag_id: str | None) -> Run:
    """The latest, if no id is given."""
    run = next(state.runs(dag_id, run_id), None)
    if run is None:
        which = f"no run `{run_id}`" if run_id else "no run yet"
        raise BadRequest(
            f"the state has {which}{f' of `{dag_id}`' if dag_id else ''}; `leoflow runs` lists them"
        )
    return run
