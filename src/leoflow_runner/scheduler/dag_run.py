"""One run of one DAG: starts the instances that are ready, and acts on how each ends."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from functools import partial

from leoflow_artifact.document import from_document
from leoflow_artifact.values import duration_seconds
from leoflow_runner.core import preflight
from leoflow_runner.core.database import XCom
from leoflow_runner.core.expansion import KnownLengths
from leoflow_runner.core.masking import Masker
from leoflow_runner.core.records import (
    DEFERRED,
    FAILED,
    FINISHED,
    REMOVED,
    RUNNING,
    SCHEDULED,
    SKIPPED,
    SUCCESS,
    UP_FOR_RESCHEDULE,
    UP_FOR_RETRY,
    Instance,
    Run,
    described,
    stamp,
)
from leoflow_runner.engines.executors import Executors, PathChoice, Workload
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers, Job, Later
from leoflow_runner.requests import Requests
from leoflow_runner.requests.secrets import variables_scope
from leoflow_runner.scheduler import canned
from leoflow_runner.scheduler.checks import is_marked, tasks_to_execute
from leoflow_runner.scheduler.deferrals import Deferrals
from leoflow_runner.scheduler.epilogues import Epilogues
from leoflow_runner.scheduler.jobs import Jobs
from leoflow_runner.scheduler.outcomes import Outcome
from leoflow_runner.scheduler.past import Past
from leoflow_runner.scheduler.progress import Progress
from leoflow_runner.scheduler.retries import last_retried_try
from leoflow_runner.scheduler.run_log import RunLog
from leoflow_runner.scheduler.sensors import Sensors
from leoflow_runner.scheduler.services import SharedServices
from leoflow_runner.scheduler.slots import Slots
from leoflow_runner.scheduler.stalls import StallWatch

_AS_AIRFLOW2 = "leoflow: the context is Airflow 2's, with keys and dates that Airflow 3 lacks, since {}\n"


class DagRun:
    """Drives one run: starts the instances that are ready, and acts on how each ends.

    The order is `prepare`, `begin` once the run is stored, then `advance` after every event until `done`.
    An instance changes state only through `progress.move`, which stores it at once, so the run can be
    resumed from any moment. An instance holds a slot for as long as it has a process of its own.
    """

    progress: Progress

    def __init__(self, run: Run, services: SharedServices, lead: DagRun | None = None) -> None:
        """With `lead`, it shares that run's hosts, secrets and slots, and needs no `prepare`."""
        self.run = run
        self.dag = from_document(run.document)
        self.database = services.database
        self.settings = services.launcher.settings
        self.environment: Mapping[str, str] = preflight.with_assumptions(
            self.dag, self.settings.environment, services.project.pins
        )
        self.masker: Masker = lead.masker if lead else Masker(self.environment)
        self.masker.add_given(run, self.environment)
        self.terminal = services.terminal
        self._log = RunLog(run, self.masker, services)
        self._canned = self.settings.canned.get(run.dag_id, {})
        self._past: Past | None = None
        self._why_airflow2 = services.project.why_airflow2(self.dag.source)
        self.done = False
        self._services = services
        self._loop = services.loop
        self._observer = services.observer
        self.executors: Executors = (
            lead.executors
            if lead
            else Executors(self._loop, services.launcher, services.project, self._observer.notice)
        )
        self._slots: Slots = Slots(
            self.dag, self.settings.slots, services.pools, lead._slots if lead else None
        )
        self._epilogues = Epilogues(self, self._observer.notice)
        stalls = StallWatch(self._loop, self._slots, self._observer.notice)
        self._jobs = Jobs(self, self._loop, stalls, self._finished)
        self._deferrals = Deferrals(self, self._loop)
        self._sensors = Sensors(self, self._apply)
        self._known_lengths: KnownLengths = {}
        # What the hosts print before the run is stored, and so has a log.
        self._early_output: list[str] = []
        self._ending = False
        self._consumed_events: list[Message] = []

    def for_another_date(self, run: Run, previous: Run | None) -> DagRun:
        other = DagRun(run, self._services, lead=self)
        other._known_lengths = self._known_lengths
        if previous:
            other._past = Past(self.database, self.dag, previous)
        return other

    def prepare(self) -> None:
        """Check the run and start its hosts. Raises Refusal before anything is stored or run."""
        tasks = tasks_to_execute(self.dag, self.run, self._services)
        requests = Requests(self, Instance(""))
        handlers = Handlers(requests.answer, self._early_output.append, lambda _: None)
        workload = Workload(self.dag, self.run, tasks, self.environment, handlers, bool(self._why_airflow2))
        with requests.adding_help():
            prepared = self.executors.prepare(workload)
        self.run.interval_start = prepared.interval_start
        self.run.interval_end = prepared.interval_end
        self._known_lengths = prepared.known_lengths
        for line in prepared.notices:
            self._observer.notice(line)

    def begin(self, *, resumed: bool) -> None:
        """Load the stored instances, and queue those that were under way."""
        for task_id, result in self._canned.items():
            if not self.run.includes(task_id):
                canned.store_as_ended(
                    self.database, self.run, self.dag, self.dag.tasks_by_id[task_id], result
                )
        self.progress = Progress(
            self.dag, self.run, self.database, self._known_lengths, self._changed, self._past
        )
        self._consumed_events = [
            event.as_consumed() for event in self.database.asset_events.consumed_by(self.run)
        ]
        for xcom in self.database.xcoms(self.run):
            self.executors.note_xcom(xcom.value)
        for key, value in self.database.stored(variables_scope(self.run)).items():
            self.masker.add(value, key)
        self._observer.began(self.run, list(self.instances()))
        self.log(Instance(""), "".join(self._early_output))
        if not resumed and self.settings.lineage:
            self._epilogues.of_start()
            while self._epilogues.busy:
                self._loop.turn()
        for instance in self.instances():
            # Without the state's key, a trigger can't be restored, and its task starts again.
            has_lost_trigger = instance.state == DEFERRED and not instance.deferral
            if instance.state == DEFERRED and self.executors.waits_natively(instance.task_id):
                self._sensors.enqueue(instance)
            elif instance.state in (RUNNING, SCHEDULED) or has_lost_trigger:
                self.progress.move(instance, SCHEDULED)
            elif instance.state in (UP_FOR_RETRY, UP_FOR_RESCHEDULE, DEFERRED):
                self._changed(instance)
        limit = duration_seconds(self.dag.options.get("dagrun_timeout"))
        if limit is not None:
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
        if not self._ending and (deadlock := self.progress.deadlock()):
            self.run.error = deadlock
            self._abandon(deadlock, SKIPPED)
        if not (self.progress.unfinished or self._jobs.running or self._ending):
            self._ending = True
            if self.run.error:
                self.run.state = FAILED
            else:
                self.run.state = self.progress.outcome()
            self.run.ended = time.time()
            self._epilogues.of_run(self._close)

    def interrupt(self) -> list[Job]:
        """Ask the running tasks to stop, and leave their states for a resumed run."""
        self._ending = True
        self._deferrals.forget()
        self._sensors.forget()
        return self._jobs.stop_all()

    def instances(self) -> Iterable[Instance]:
        return self.progress.all()

    def push(self, run: Run, xcom: XCom) -> None:
        self.executors.note_xcom(xcom.value)
        self.database.set_xcom(run, xcom.masked_by(self.masker.mask))

    def note_missing_xcom(self, instance: Instance, task_id: str, key: str) -> None:
        self._log.note_missing_xcom(instance, task_id, key, self.progress.instances.get(task_id, []))

    def request_run(self, instance: Instance, message: Message) -> Later:
        return self._services.request_run(self.run, instance, message)

    def log(self, instance: Instance, text: str) -> None:
        self._log.write(instance, text)

    def debug(self, instance: Instance, message: Message) -> Later | None:
        text = self.masker.mask_output(message["text"])
        if message["type"] == "DebuggerPrompt":
            return self.terminal.prompt(self.run, instance, text)
        self.terminal.release(instance, text)
        return None

    def skip(self, task_ids: Iterable[str]) -> None:
        for task_id in task_ids:
            for instance in self.progress.instances.get(task_id, ()):
                if instance.state not in (*FINISHED, RUNNING, REMOVED):
                    self.progress.move(instance, SKIPPED)

    def identity(self, instance: Instance) -> Message:
        """The instance and its run, as a host is given them."""
        return {
            "run": described(self.run) | {"consumed_asset_events": self._consumed_events},
            "task_id": instance.task_id,
            "map_index": instance.map_index,
            "tries": instance.tries,
            "max_tries": last_retried_try(self.dag.tasks_by_id[instance.task_id], instance, self.run),
            "attempt": instance.attempt,
            "starts": instance.starts,
            "started": stamp(instance.started),
            "deferral": instance.deferral,
        }

    def _changed(self, instance: Instance) -> None:
        self._observer.changed(self.run, instance)
        self._deferrals.changed(instance)
        self._sensors.changed(instance)
        if instance.state == SCHEDULED and self.executors.waits_natively(instance.task_id):
            self._sensors.enqueue(instance)
        elif instance.state == SCHEDULED:
            self._slots.enqueue(instance)
        elif instance.state in (UP_FOR_RETRY, UP_FOR_RESCHEDULE) and instance not in self._sensors:
            self._loop.at(instance.due or 0, partial(self._wake, instance))
        elif instance.state == FAILED and self.dag.options.get("fail_fast"):
            self._abandon(f"`{instance.name}` failed, and the DAG fails fast", FAILED)

    def _wake(self, instance: Instance) -> None:
        if instance.state in (UP_FOR_RETRY, UP_FOR_RESCHEDULE) and not self._ending:
            self.progress.move(instance, SCHEDULED)

    def _start(self, instance: Instance) -> None:
        task = self.dag.tasks_by_id[instance.task_id]
        if task.task_id in self._canned:
            self._slots.release(instance)
            result = self._canned[task.task_id]
            state = canned.play(self.database, self.run, self.dag, instance, result)
            if instance.map_index < 0:
                self.skip(canned.short_circuited(self.dag, task, result))
            self._apply(instance, Outcome(state, instance.error))
            return
        if is_marked(self.run, task):
            self._slots.release(instance)
            self.log(instance, "leoflow: marked as a success without running\n")
            self.progress.move(instance, SUCCESS)
            return
        choice = self.executors.choose(task.task_id)
        self.note_start(instance, choice)
        self._jobs.start(instance, choice.path)

    def note_start(self, instance: Instance, choice: PathChoice) -> None:
        if instance.attempt is None:
            instance.begin_try()
        if not instance.deferral:
            self.database.delete_xcoms(self.run, instance.task_id, instance.map_index)
        instance.path = choice.path
        instance.starts += 1
        instance.due = None
        self.progress.move(instance, RUNNING)
        if instance.starts == 1:
            self.log(instance, f"leoflow: {choice.path} path, since {choice.reason}\n")
            if self._why_airflow2:
                self.log(instance, _AS_AIRFLOW2.format(self._why_airflow2))

    def _finished(self, instance: Instance, requests: Requests, message: Message) -> None:
        self._slots.release(instance)
        self.terminal.release(instance)
        job = self._jobs.running.pop(instance, None)
        if job is None or instance.state != RUNNING:
            # The run was interrupted, or has already ended this instance.
            return
        if "died" in message:
            self.log(instance, f"leoflow: {message['died']}\n")
            self.end_without_process(instance, Outcome(FAILED, message["died"]))
            return
        outcome = Outcome.from_message(message)
        if outcome.error:
            outcome.error = requests.with_help(outcome.error)
        self._apply(instance, outcome)

    def end_without_process(self, instance: Instance, outcome: Outcome) -> None:
        """End a try whose process died or whose trigger ended it, with its retry and callbacks."""
        task = self.dag.tasks_by_id[instance.task_id]
        if outcome.state == FAILED and instance.tries <= last_retried_try(task, instance, self.run):
            outcome = Outcome(UP_FOR_RETRY, outcome.error)
        for key, value in outcome.xcoms.items():
            self.push(self.run, XCom(instance.task_id, key, instance.map_index, value))
        self._epilogues.of_try(instance, outcome.state, outcome.error)
        self._apply(instance, outcome)

    def _apply(self, instance: Instance, outcome: Outcome) -> None:
        outcome.record(instance, self)
        self.progress.move(instance, outcome.state)

    def _abandon(self, reason: str, running_become: str) -> None:
        """End all that is unfinished. After a failure, teardowns still run."""
        for instance in list(self.progress.all()):
            still_runs = running_become == FAILED and self.dag.tasks_by_id[instance.task_id].teardown
            if instance.state in (*FINISHED, REMOVED) or still_runs:
                continue
            instance.abandoned = True
            if instance.attempt:
                self._epilogues.note_abandoned(instance, reason)
            if instance in self._jobs.running:
                self._jobs.running[instance].stop()
            if instance.state == RUNNING:
                instance.error = f"stopped: {reason}"
                self.progress.move(instance, running_become)
            else:
                self.progress.move(instance, SKIPPED)

    def _time_out(self, limit: float) -> None:
        if not self._ending:
            self.run.error = f"the run took longer than its `dagrun_timeout` of {limit:g} s"
            self._abandon(self.run.error, SKIPPED)

    def _close(self) -> None:
        self._deferrals.close()
        self._sensors.close()
        self.database.mask_xcoms(self.run, self.masker.mask)
        self.database.save_run(self.run)
        self.done = True
        self._observer.ended(self.run)
