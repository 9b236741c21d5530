"""Runs a DAG, and any that it triggers, to the end."""

from __future__ import annotations

import contextlib
import datetime as dt
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from leoflow_runner.errors import BadRequest, Refusal
from leoflow_runner.process.channel import Message
from leoflow_runner.process.loop import Loop
from leoflow_runner.records import FINISHED, RUNNING, SKIPPED, Instance, Run
from leoflow_runner.schedule.dag_run import DagRun, Surroundings
from leoflow_runner.schedule.slots import Pools
from leoflow_runner.settings import Observer, Project, Settings
from leoflow_runner.state import State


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
    def __init__(self, state: State, settings: Settings, project: Project, observer: Observer) -> None:
        self._loop, self._state, self._project = Loop(), state, project
        self._around = Surroundings(
            self._loop, state, settings, project, Pools(project.pools), observer, self._trigger
        )
        self._runs: list[DagRun] = []
        self._begun: list[DagRun] = []

    def run(self, run: Run, earlier: tuple[State, Run] | None = None) -> None:
        """`earlier` is the run from which a run of one task takes the others' states and XComs."""
        with self._closing():
            self._begin(run, earlier)
            self._drive()

    def resume(self, run: Run) -> None:
        """Also the runs that it triggered and that were cut short with it."""
        with self._closing():
            started = {xcom.value for xcom in self._state.xcoms(run, key="trigger_run_id")}
            for one in [run, *(other for run_id in started for other in self._state.runs(run_id=run_id))]:
                if one.state == RUNNING:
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

    def _begin(self, run: Run, earlier: tuple[State, Run] | None) -> None:
        dag_run = self._prepared(run)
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

    def _trigger(self, message: Message) -> None:
        document = self._project.find_dag(message["dag_id"])
        if document is None:
            raise Refusal(f"the project in {self._project.root} has no such DAG that compiles")
        date = message.get("logical_date") and dt.datetime.fromisoformat(message["logical_date"])
        dateless = {} if date else {"logical_date": None}
        run = new_run(
            document,
            self._project.root,
            date,
            message.get("conf") or {},
            run_id=message["run_id"],
            **dateless,
        )
        self._begin(run, None)

    def _drive(self) -> None:
        while True:
            for dag_run in list(self._begun):
                dag_run.advance()
            if all(dag_run.done for dag_run in self._begun):
                return
            self._loop.turn()

    @contextlib.contextmanager
    def _closing(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            stopping = [job for dag_run in self._begun for job in dag_run.interrupt()]
            while not all(job.done for job in stopping):
                self._loop.turn()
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
