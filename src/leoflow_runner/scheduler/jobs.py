"""Starts and watches the processes of one run's instances."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from leoflow_artifact.model import Task
from leoflow_runner.core.records import (
    Instance,
)
from leoflow_runner.core.triggered import triggered_by
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers, Job
from leoflow_runner.process.loop import Loop
from leoflow_runner.requests import Requests
from leoflow_runner.scheduler.stalls import StallWatch

if TYPE_CHECKING:
    from leoflow_runner.scheduler.dag_run import DagRun

# Airflow's own timeout is a signal, which a task stuck in C code never sees.
_TIMEOUT_GRACE_SECONDS = 30


class Jobs:
    """The processes of a run's instances. When one ends, `finished` takes it out of `running`."""

    def __init__(
        self,
        dag_run: DagRun,
        loop: Loop,
        stalls: StallWatch,
        finished: Callable[[Instance, Requests, Message], None],
    ) -> None:
        self.running: dict[Instance, Job] = {}
        self._dag_run = dag_run
        self._loop = loop
        self._stalls = stalls
        self._finished = finished

    def stop_all(self) -> list[Job]:
        jobs = list(self.running.values())
        self.running.clear()
        for job in jobs:
            job.stop()
        return jobs

    def start(self, instance: Instance, path: str) -> None:
        request = self._dag_run.identity(instance)
        request["job"] = "render" if self._dag_run.settings.dry_run else "task"
        request["terminal"] = self._dag_run.settings.terminal
        request["pdb"] = self._dag_run.settings.pdb
        if instance.starts > 1:
            triggered = triggered_by(self._dag_run.database, self._dag_run.run, instance)
            if triggered:
                request["triggered"] = triggered.run_id
        requests = Requests(self._dag_run, instance)
        handlers = Handlers(
            answer=requests.answer,
            output=partial(self._dag_run.log, instance),
            finished=partial(self._finished, instance, requests),
        )
        job = self._dag_run.executors.hosts[path].start(request, handlers)
        self.running[instance] = job
        self._watch(job, instance, self._dag_run.dag.tasks_by_id[instance.task_id])

    def _watch(self, job: Job, instance: Instance, task: Task) -> None:
        """Stop a job that outlasts its timeout, and report sensors that keep other tasks waiting."""

        def stop_if_running() -> None:
            if not job.done and instance not in self._dag_run.terminal.debugged:
                job.stop()

        if task.execution_timeout_seconds is not None:
            deadline = time.time() + task.execution_timeout_seconds + _TIMEOUT_GRACE_SECONDS
            self._loop.at(deadline, stop_if_running)
        if task.mode == "poke":
            self._stalls.watch(job)
