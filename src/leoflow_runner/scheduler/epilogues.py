"""Callbacks and lineage events that no task's own process handles."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from leoflow_runner.core.records import FAILED, SUCCESS, Instance, described, stamp
from leoflow_runner.engines.launcher import GENERIC
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers
from leoflow_runner.requests import Requests

if TYPE_CHECKING:
    from leoflow_runner.scheduler.dag_run import DagRun


class Epilogues:
    """A run's queue of such jobs. They run one at a time, in order, on the generic host, and take no slot."""

    def __init__(self, dag_run: DagRun, notice: Callable[[str], None]) -> None:
        self._dag_run, self._run, self._notice = dag_run, dag_run.run, notice
        # Each job, with the instance whose log it writes to. The first is under way.
        self._queue: deque[tuple[Message, Instance]] = deque()
        self._abandoned: list[Message] = []
        self._when_idle: Callable[[], None] = lambda: None

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def of_start(self) -> None:
        self._add({"job": "began", "producers": self._producers()}, Instance(""))

    def of_try(self, instance: Instance, state: str, error: str | None) -> None:
        dag_run = self._dag_run
        # Only the source can give a task callbacks.
        wanted = dag_run.settings.lineage or dag_run.dag.tasks_by_id[instance.task_id].from_source
        if wanted and instance.path == GENERIC and not dag_run.settings.dry_run:
            request = {"job": "epilogue", "state": state, "error": dag_run.masker.mask(error)}
            # A copy, since the next try may have begun by then.
            self._add(request | dag_run.identity(instance), replace(instance))

    def note_abandoned(self, instance: Instance, why: str) -> None:
        which = {name: getattr(instance, name) for name in ("task_id", "map_index", "tries")}
        self._abandoned.append({**which, "time": stamp(time.time()), "error": why})

    def of_run(self, then: Callable[[], None]) -> None:
        """Queue the DAG's callback and its last lineage event, and call `then` when the queue is empty."""
        callback = self._dag_callback()
        if callback or self._dag_run.settings.lineage:
            request: Message = {
                "job": "ended",
                "callback": callback,
                "reason": self._reason(),
                "cut_short": self._abandoned,
                "producers": self._producers(),
                "instances": [_summary(instance) for instance in self._dag_run.instances()],
            }
            # The callback gets the context of the last instance to fail, or else to end.
            instances = self._dag_run.instances()
            last = max(instances, key=lambda one: (one.state == FAILED, one.ended or 0), default=None)
            if last:
                request |= self._dag_run.identity(last)
            self._add(request, Instance(""))
        self._when_idle = then
        if not self._queue:
            then()

    def _producers(self) -> list[Message]:
        """For lineage, the task instances whose asset events started this run, each with those events."""
        database = self._dag_run.database
        producers: dict[tuple[str, str, str, int], Message] = {}
        for event in database.asset_events.consumed_by(self._run):
            key = (event.dag_id, event.run_id, event.task_id, event.map_index)
            if key not in producers:
                run = next(database.runs(event.dag_id, event.run_id))
                tries = {one.map_index: one.tries for one in database.instances(run, event.task_id)}
                producers[key] = {
                    "dag_id": event.dag_id,
                    "run_id": event.run_id,
                    "date": run.logical_date or run.run_after,
                    "task_id": event.task_id,
                    "map_index": event.map_index,
                    "tries": tries.get(event.map_index),
                    "events": [],
                }
            producers[key]["events"].append(
                {
                    "dag_run_id": event.run_id,
                    "asset_event_id": event.number,
                    "asset_event_extra": self._dag_run.masker.mask(event.extra) or None,
                    "asset_uri": event.uri,
                    "partition_key": event.partition_key,
                }
            )
        return list(producers.values())

    def _dag_callback(self) -> str | None:
        """The name of the DAG's callback that is due, if it has one."""
        if self._run.selection is not None or self._dag_run.settings.dry_run:
            return None
        name = "on_failure_callback"
        if self._run.state == SUCCESS:
            name = "on_success_callback"
        if name not in self._dag_run.dag.options:
            return None
        return name

    def _reason(self) -> str:
        if self._run.error:
            return "timed_out"
        if self._run.state == SUCCESS:
            return "success"
        return "task_failure"

    def _add(self, request: Message, instance: Instance) -> None:
        self._queue.append(({"run": described(self._run), **request}, instance))
        if len(self._queue) == 1:
            self._start()

    def _start(self) -> None:
        request, instance = self._queue[0]
        answer, log = Requests(self._dag_run, instance).answer, partial(self._dag_run.log, instance)
        self._dag_run.executors.hosts[GENERIC].start(request, Handlers(answer, log, self._finished))

    def _finished(self, outcome: Message) -> None:
        _, instance = self._queue.popleft()
        if "died" in outcome:
            whose = f"`{instance.name}`" if instance.task_id else "the run"
            self._notice(f"The callbacks or lineage of {whose} were interrupted; `leoflow logs` may say why.")
        for line in outcome.get("notices", ()):
            self._notice(self._dag_run.masker.mask(line))
        if self._queue:
            self._start()
        else:
            self._when_idle()


def _summary(instance: Instance) -> Message:
    duration = 0.0
    if instance.started and instance.ended:
        duration = instance.ended - instance.started
    return {"task_id": instance.task_id, "state": instance.state, "duration": duration}
