"""One run of one DAG: starts the instances that are ready, and acts on how each ends."""

from __future__ import annotations

import re
import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Task
from leoflow_artifact.values import duration_seconds
from leoflow_runner.core import preflight
from leoflow_runner.core.masking import Masker
from leoflow_runner.core.records import (
    DEFERRED,
    FAILED,
    FINISHED,
    RUNNING,
    SCHEDULED,
    SKIPPED,
    SUCCESS,
    UP_FOR_RESCHEDULE,
    UP_FOR_RETRY,
    Instance,
    Run,
    described,
    instant,
    stamp,
)
from leoflow_runner.core.settings import Observer, Project
from leoflow_runner.core.state import LogPart, State, XCom
from leoflow_runner.engines.executors import Executors
from leoflow_runner.engines.launcher import Launcher
from leoflow_runner.native.xcoms import is_readable
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers, Job, Later
from leoflow_runner.process.loop import Loop
from leoflow_runner.requests import Requests
from leoflow_runner.scheduler.deferrals import Deferrals
from leoflow_runner.scheduler.epilogues import Epilogues
from leoflow_runner.scheduler.progress import Progress
from leoflow_runner.scheduler.retries import retry_delay
from leoflow_runner.scheduler.slots import Pools, Slots
from leoflow_runner.scheduler.stalls import StallWatch
from leoflow_runner.scheduler.triggered import triggered_by

# Airflow's own timeout is a signal, which a task stuck in C code never sees.
_TIMEOUT_GRACE_SECONDS = 30
# Airflow logs these for its web pages.
_FOLD_MARKS = re.compile(r"^.* - ::(endgroup::|group::(Pre|Post) Execute) *\n", re.MULTILINE)


@dataclass(frozen=True)
class Surroundings:
    """What all the runs of one command share."""

    loop: Loop
    state: State
    launcher: Launcher
    project: Project
    pools: Pools
    observer: Observer
    trigger: Callable[[DagRun, Instance, Message], Later]


class DagRun:
    def __init__(self, run: Run, around: Surroundings) -> None:
        self.run, self.dag = run, from_document(run.document)
        self.state, self.settings, self.trigger = around.state, around.launcher.settings, around.trigger
        self._loop, self._observer, self._pools = around.loop, around.observer, around.pools
        self.environment = preflight.with_assumptions(
            self.dag, self.settings.environment, around.project.pins
        )
        self.masker = Masker(self.environment)
        self.executors = Executors(self._loop, around.launcher, around.project, self._observer.notice)
        self._slots = Slots(self.dag, self.settings.slots, around.pools)
        self._jobs: dict[Instance, Job] = {}
        self._epilogues = Epilogues(self, self._observer.notice)
        self._stalls = StallWatch(self._loop, self._slots, self._observer.notice)
        self._deferrals = Deferrals(self, self._loop)
        self._measured: Message = {}
        self._early_output: list[str] = []
        self._ending = self.done = False

    def prepare(self) -> None:
        """Raises Refusal before anything is stored or run."""
        tasks = [
            task
            for task in self.dag.tasks
            if self.run.only_task in (None, task.task_id) and not self._is_marked(task)
        ]
        preflight.check_conf(self.dag, tasks, self.run.conf, self.run.root)
        preflight.check_pools(tasks, self._pools.sizes)
        for line in preflight.ignored_settings(self.dag, tasks, self._pools.sizes):
            self._observer.notice(line)
        requests = Requests(self, Instance(""))
        handlers = Handlers(requests.answer, self._early_output.append, lambda _: None)
        with requests.naming_the_missing():
            prepared = self.executors.prepare(self.dag, self.run, tasks, self.environment, handlers)
        self.run.interval_start, self.run.interval_end = prepared["interval"]
        self._measured = prepared["measured"]
        for line in prepared["notices"]:
            self._observer.notice(line)

    def begin(self, *, resumed: bool) -> None:
        self.progress = Progress(self.dag, self.run, self.state, self._measured, self._changed)
        self.executors.foreign_xcoms = not all(is_readable(xcom.value) for xcom in self.state.xcoms(self.run))
        self._observer.began(self.run, list(self.progress.all()))
        self.log(Instance(""), "".join(self._early_output))
        if not resumed and self.settings.lineage:
            self._epilogues.of_start()
            while self._epilogues.busy:
                self._loop.turn()
        for instance in self.progress.all():
            if instance.state in (RUNNING, SCHEDULED):
                self.progress.move(instance, SCHEDULED)
            elif instance.state in (UP_FOR_RETRY, UP_FOR_RESCHEDULE, DEFERRED):
                self._changed(instance)
        if (limit := duration_seconds(self.dag.options.get("dagrun_timeout"))) is not None:
            self._loop.at(self.run.started + limit, partial(self._time_out, limit))

    def advance(self) -> None:
        """Start whatever can start; called after every event."""
        while not self._ending:
            self.progress.settle()
            before = self.progress.unfinished
            for instance in self._slots.admit():
                self._start(instance)
            if self.progress.unfinished == before:
                break
        if not (self.progress.unfinished or self._jobs or self._ending):
            self._ending = True
            self.run.state = FAILED if self.run.error else self.progress.outcome()
            self.run.ended = time.time()
            self._epilogues.of_run(self._close)

    def interrupt(self) -> list[Job]:
        """Ask the running tasks to stop, and leave their states for a resumed run."""
        jobs, self._jobs = list(self._jobs.values()), {}
        self._ending = True
        self._deferrals.forget()
        for job in jobs:
            job.stop()
        return jobs

    def log(self, instance: Instance, text: str) -> None:
        if text := _FOLD_MARKS.sub("", text) if "group::" in text else text:
            self.state.add_log(
                self.run,
                LogPart(instance.task_id, instance.map_index, instance.tries, self.masker.mask(text)),
            )

    def skip(self, task_ids: Iterable[str]) -> None:
        for instance in [one for task_id in task_ids for one in self.progress.instances.get(task_id, ())]:
            if instance.state not in FINISHED and instance.state != RUNNING:
                self.progress.move(instance, SKIPPED)

    def identity(self, instance: Instance) -> Message:
        """What an executor is told of the instance and its run."""
        names = ("task_id", "map_index", "tries", "attempt", "starts", "deferral")
        return {
            "run": described(self.run),
            "started": stamp(instance.started),
            **{key: getattr(instance, key) for key in names},
        }

    def _is_marked(self, task: Task) -> bool:
        return self.run.mark_success is not None and bool(re.fullmatch(self.run.mark_success, task.task_id))

    def _changed(self, instance: Instance) -> None:
        self._observer.changed(self.run, instance)
        self._deferrals.changed(instance)
        if instance.state == SCHEDULED:
            self._slots.enqueue(instance)
        elif instance.state in (UP_FOR_RETRY, UP_FOR_RESCHEDULE):
            self._loop.at(instance.due or 0, partial(self._wake, instance))
        elif instance.state == FAILED and self.dag.options.get("fail_fast"):
            self._abandon(f"`{instance.name}` failed, and the DAG fails fast", FAILED)

    def _wake(self, instance: Instance) -> None:
        if instance.state in (UP_FOR_RETRY, UP_FOR_RESCHEDULE) and not self._ending:
            self.progress.move(instance, SCHEDULED)

    def _start(self, instance: Instance) -> None:
        task = self.dag.tasks_by_id[instance.task_id]
        if self._is_marked(task):
            self._slots.release(instance)
            self.log(instance, "leoflow: marked as a success without running\n")
            self.progress.move(instance, SUCCESS)
            return
        if instance.attempt is None:
            instance.attempt, instance.tries = str(uuid.uuid4()), instance.tries + 1
            instance.started, instance.starts, instance.deferral = time.time(), 0, None
        if not instance.deferral:
            self.state.delete_xcoms(self.run, instance.task_id, instance.map_index)
        instance.path, why = self.executors.choose(task.task_id)
        instance.starts, instance.due = instance.starts + 1, None
        self.progress.move(instance, RUNNING)
        if instance.starts == 1:
            self.log(instance, f"leoflow: {instance.path} path, since {why}\n")
        requests = Requests(self, instance)
        handlers = Handlers(
            requests.answer, partial(self.log, instance), partial(self._finished, instance, requests)
        )
        request = {"job": "render" if self.settings.dry_run else "task", **self.identity(instance)}
        if instance.starts > 1 and (started := triggered_by(self.state, self.run).get(instance.attempt)):
            request["triggered"] = started[1]
        self._jobs[instance] = job = self.executors.hosts[instance.path].start(request, handlers)
        if task.execution_timeout_seconds is not None:
            limit = time.time() + task.execution_timeout_seconds + _TIMEOUT_GRACE_SECONDS
            self._loop.at(limit, lambda: None if job.done else job.stop())
        if task.mode == "poke":
            self._stalls.watch(job)

    def _finished(self, instance: Instance, requests: Requests, outcome: Message) -> None:
        self._slots.release(instance)
        if self._jobs.pop(instance, None) is None or instance.state != RUNNING:
            return
        if "died" in outcome:
            self.log(instance, f"leoflow: {outcome['died']}\n")
            self.conclude_for(instance, {"state": FAILED, "error": outcome["died"]})
            return
        error = outcome.get("error")
        self._conclude(instance, {**outcome, "error": error and requests.with_cure(error)})

    def conclude_for(self, instance: Instance, outcome: Message) -> None:
        """End a try that has no process to do so: that died, or the task's trigger ended it."""
        if outcome["state"] == FAILED and instance.tries <= self.dag.tasks_by_id[instance.task_id].retries:
            outcome = {"state": UP_FOR_RETRY, "error": outcome["error"]}
        for key, value in (outcome.get("xcoms") or {}).items():
            self.state.set_xcom(self.run, XCom(instance.task_id, key, instance.map_index, value))
        self._epilogues.of_try(instance, outcome["state"], outcome["error"])
        self._conclude(instance, outcome)

    def _conclude(self, instance: Instance, outcome: Message) -> None:
        state, task = outcome["state"], self.dag.tasks_by_id[instance.task_id]
        instance.error = (
            self.masker.mask(outcome.get("error"))
            if state in (FAILED, UP_FOR_RETRY) or self.settings.dry_run
            else None
        )
        instance.deferral = outcome.get("deferral")
        if state == UP_FOR_RETRY:
            delay = outcome.get("retry_delay")
            instance.attempt = None
            instance.due = time.time() + (
                retry_delay(task, instance.tries, instance.name) if delay is None else delay
            )
        elif state == UP_FOR_RESCHEDULE:
            instance.reschedules += 1
        if due := instant(outcome.get("due")):
            instance.due = due.timestamp()
        self.progress.move(instance, state)

    def _abandon(self, reason: str, running_become: str) -> None:
        """End all that is unfinished. After a failure, teardowns still run."""
        for instance in list(self.progress.all()):
            spared = running_become == FAILED and self.dag.tasks_by_id[instance.task_id].teardown
            if instance.state in FINISHED or spared:
                continue
            if instance.attempt:
                self._epilogues.note_abandoned(instance, reason)
            was_running = instance in self._jobs
            if was_running:
                self._jobs[instance].stop()
                instance.error = f"stopped: {reason}"
            self.progress.move(instance, running_become if was_running else SKIPPED)

    def _time_out(self, limit: float) -> None:
        if not self._ending:
            self.run.error = f"the run took longer than its `dagrun_timeout` of {limit:g} s"
            self._abandon(self.run.error, SKIPPED)

    def _close(self) -> None:
        self.state.save_run(self.run)
        self.done = True
        self._observer.ended(self.run)
