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
from leoflow_runner import preflight
from leoflow_runner.errors import BadRequest
from leoflow_runner.executors import GENERIC, Executors
from leoflow_runner.masking import Masker
from leoflow_runner.native.xcoms import is_readable
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers, Job
from leoflow_runner.process.loop import Loop
from leoflow_runner.records import (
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
)
from leoflow_runner.requests import Requests, described, instant, stamp
from leoflow_runner.schedule.deferrals import Deferrals
from leoflow_runner.schedule.progress import Progress
from leoflow_runner.schedule.retries import retry_delay
from leoflow_runner.schedule.slots import Pools, Slots
from leoflow_runner.settings import Observer, Project, Settings
from leoflow_runner.state import LogPart, State, XCom

# Airflow's own timeout is a signal, which a task stuck in C code never sees.
_TIMEOUT_GRACE_SECONDS = 30
_STALL_SECONDS = 2
_FOLD_MARKS = re.compile(r"^.*::(end)?group::.*\n", re.MULTILINE)


@dataclass(frozen=True)
class Surroundings:
    """What all the runs of one command share."""

    loop: Loop
    state: State
    settings: Settings
    project: Project
    pools: Pools
    observer: Observer
    trigger: Callable[[Message], None]


class DagRun:
    def __init__(self, run: Run, around: Surroundings) -> None:
        self.run, self.dag = run, from_document(run.document)
        self.state, self.settings, self.trigger = around.state, around.settings, around.trigger
        self._loop, self._observer, self._pools = around.loop, around.observer, around.pools
        self.environment = preflight.with_assumptions(
            self.dag, self.settings.environment, around.project.pins
        )
        self.masker = Masker(self.environment)
        self.executors = Executors(self._loop, self.settings, around.project, self._observer.notice)
        self._slots = Slots(self.dag, self.settings.slots, around.pools)
        self._jobs: dict[Instance, Job] = {}
        self._cut_short: list[Message] = []
        self._deferrals = Deferrals(self, self._loop)
        self._measured: Message = {}
        self._early_output: list[str] = []
        self._stall_told = self._ending = self.done = False

    def prepare(self) -> None:
        """Raises Refusal before anything is stored or run."""
        tasks = [
            task
            for task in self.dag.tasks
            if self.run.only_task in (None, task.task_id) and not self._is_marked(task)
        ]
        preflight.check_conf(self.dag, tasks, self.run.conf, self.run.root)
        for task in tasks:
            if 0 <= self._pools.sizes.get(task.pool, -1) < task.pool_slots:
                raise BadRequest(
                    f"`{task.task_id}` takes {task.pool_slots} slots, more than the pool `{task.pool}` has"
                )
        for line in preflight.ignored_settings(self.dag, tasks):
            self._observer.notice(line)
        for pool in sorted({task.pool for task in tasks} - self._pools.sizes.keys()):
            self._observer.notice(
                f"The pool `{pool}` has no size under `pools:` in leoflow.yaml, so it sets no limit."
            )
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
            self._run_job({"job": "began"}, lambda: None)
        for instance in self.progress.all():
            if instance.state in (RUNNING, SCHEDULED):
                self.progress.move(instance, SCHEDULED)
            elif instance.state in (UP_FOR_RETRY, UP_FOR_RESCHEDULE, DEFERRED):
                self._changed(instance)
        if (limit := duration_seconds(self.dag.options.get("dagrun_timeout"))) is not None:
            self._loop.at(self.run.started + limit, partial(self._time_out, limit))

    def advance(self) -> None:
        """Start whatever can start; called after every event."""
        while True:
            self.progress.settle()
            before = self.progress.unfinished
            for instance in self._slots.admit():
                self._start(instance)
            if self.progress.unfinished == before:
                break
        if not self.progress.unfinished and not self._jobs and not self._ending:
            self._end()

    def interrupt(self) -> list[Job]:
        """Ask the running tasks to stop, and leave their states for a resumed run."""
        jobs, self._jobs = list(self._jobs.values()), {}
        self._ending = True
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
        if instance.state in (UP_FOR_RETRY, UP_FOR_RESCHEDULE):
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
        self._jobs[instance] = job = self.executors.hosts[instance.path].start(request, handlers)
        if task.execution_timeout_seconds is not None:
            limit = time.time() + task.execution_timeout_seconds + _TIMEOUT_GRACE_SECONDS
            self._loop.at(limit, lambda: None if job.done else job.stop())
        if task.mode == "poke":
            self._loop.at(time.time() + _STALL_SECONDS, partial(self._tell_of_stall, job))

    def _finished(self, instance: Instance, requests: Requests, outcome: Message) -> None:
        self._slots.release(instance)
        if self._jobs.pop(instance, None) is None or instance.state != RUNNING:
            return
        if "died" in outcome:
            self.log(instance, f"leoflow: {outcome['died']}\n")
            self._note_cut_short(instance, outcome["died"])
            retry = instance.tries <= self.dag.tasks_by_id[instance.task_id].retries
            outcome = {"state": UP_FOR_RETRY if retry else FAILED, "error": outcome["died"]}
        self.conclude(
            instance, {**outcome, "error": outcome.get("error") and requests.with_cure(outcome["error"])}
        )

    def conclude(self, instance: Instance, outcome: Message) -> None:
        """Take the state that a try, or a trigger, ended in."""
        state, task = outcome["state"], self.dag.tasks_by_id[instance.task_id]
        instance.error = (
            self.masker.mask(outcome.get("error"))
            if state in (FAILED, UP_FOR_RETRY) or self.settings.dry_run
            else None
        )
        instance.deferral = outcome.get("deferral")
        for key, value in (outcome.get("xcoms") or {}).items():
            self.state.set_xcom(self.run, XCom(instance.task_id, key, instance.map_index, value))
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
                self._note_cut_short(instance, reason)
            was_running = instance in self._jobs
            if was_running:
                self._jobs[instance].stop()
                instance.error = f"stopped: {reason}"
            self.progress.move(instance, running_become if was_running else SKIPPED)

    def _note_cut_short(self, instance: Instance, why: str) -> None:
        """For lineage: a try that began, and can't report its own end."""
        which = {name: getattr(instance, name) for name in ("task_id", "map_index", "tries")}
        self._cut_short.append({**which, "time": stamp(time.time()), "error": self.masker.mask(why)})

    def _time_out(self, limit: float) -> None:
        if not self._ending:
            self.run.error = f"the run took longer than its `dagrun_timeout` of {limit:g} s"
            self._abandon(self.run.error, SKIPPED)

    def _tell_of_stall(self, job: Job) -> None:
        if job.done or self._stall_told:
            return
        if not (blocked := self._slots.blocking_sensors()):
            self._loop.at(time.time() + _STALL_SECONDS, partial(self._tell_of_stall, job))
            return
        self._stall_told = True
        sensors = ", ".join(instance.name for instance in blocked[1])
        self._observer.notice(
            f"Poking sensors hold {blocked[0]} ({sensors}) while `{self._slots.waiting()[0].name}` waits. "
            'Give them `mode="reschedule"`, which frees the slot between pokes, '
            "or allow more with --slots or `pools:`."
        )

    def _end(self) -> None:
        self._ending = True
        self.run.state, self.run.ended = FAILED if self.run.error else self.progress.outcome(), time.time()
        callback = f"on_{'success' if self.run.state == SUCCESS else 'failure'}_callback"
        calls_back = callback in self.dag.options and not self.run.only_task and not self.settings.dry_run
        if not (calls_back or self.settings.lineage):
            self._close()
            return
        last = max(self.progress.all(), key=lambda one: (one.state == FAILED, one.ended or 0), default=None)
        reason = "timed_out" if self.run.error else "success" if self.run.state == SUCCESS else "task_failure"
        states = {instance.task_id: instance.state for instance in self.progress.all()}
        request: Message = {
            "job": "ended",
            "callback": calls_back and callback,
            "reason": reason,
            "states": states,
        }
        request["cut_short"] = self._cut_short
        self._run_job({**request, **(self.identity(last) if last else {})}, self._close)

    def _run_job(self, request: Message, then: Callable[[], None]) -> None:
        """A job for the run as a whole."""
        whole = Instance("")

        def finished(outcome: Message) -> None:
            for line in outcome.get("notices", ()):
                self._observer.notice(self.masker.mask(line))
            then()

        handlers = Handlers(Requests(self, whole).answer, partial(self.log, whole), finished)
        job = self.executors.hosts[GENERIC].start({"run": described(self.run), **request}, handlers)
        while request["job"] == "began" and not job.done:
            self._loop.turn()

    def _close(self) -> None:
        self.state.save_run(self.run)
        self.done = True
        self._observer.ended(self.run)
