"""One run of one DAG: starts the instances that are ready, and acts on how each ends."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping
from functools import partial

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Task
from leoflow_artifact.values import duration_seconds
from leoflow_runner.core import preflight
from leoflow_runner.core.database import LogPart, XCom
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
from leoflow_runner.scheduler.deferrals import Deferrals
from leoflow_runner.scheduler.epilogues import Epilogues
from leoflow_runner.scheduler.jobs import Jobs
from leoflow_runner.scheduler.outcomes import Outcome
from leoflow_runner.scheduler.progress import SKIP_KEY, Progress
from leoflow_runner.scheduler.retries import last_retried_try, retry_delay
from leoflow_runner.scheduler.sensors import Sensors
from leoflow_runner.scheduler.services import SharedServices
from leoflow_runner.scheduler.slots import Slots
from leoflow_runner.scheduler.stalls import StallWatch
from leoflow_runner.scheduler.task_dates import out_of_dates

# Airflow logs these for its web pages.
_FOLD_MARKS = re.compile(r"^.* - ::(endgroup::|group::(Pre|Post) Execute) *\n", re.MULTILINE)
_AS_AIRFLOW2 = "leoflow: the context is Airflow 2's, with keys and dates that Airflow 3 lacks, since {}\n"


class DagRun:
    """Drives one run: starts the instances that are ready, and acts on how each ends.

    The order is `prepare`, `begin` once the run is stored, then `advance` after every event until `done`.
    An instance changes state only through `progress.move`, which stores it at once, so the run can be
    resumed from any moment. An instance holds a slot for as long as it has a process of its own.
    """

    progress: Progress

    def __init__(self, run: Run, services: SharedServices) -> None:
        self.run = run
        self.dag = from_document(run.document)
        self.database = services.database
        self.settings = services.launcher.settings
        self.environment: Mapping[str, str] = preflight.with_assumptions(
            self.dag, self.settings.environment, services.project.pins
        )
        self.masker = Masker(self.environment)
        self._why_airflow2 = services.project.why_airflow2(self.dag.source)
        self.done = False
        self._services = services
        self._loop = services.loop
        self._observer = services.observer
        self.executors = Executors(self._loop, services.launcher, services.project, self._observer.notice)
        self._slots = Slots(self.dag, self.settings.slots, services.pools)
        self._epilogues = Epilogues(self, self._observer.notice)
        stalls = StallWatch(self._loop, self._slots, self._observer.notice)
        self._jobs = Jobs(self, self._loop, stalls, self._finished)
        self._deferrals = Deferrals(self, self._loop)
        self._sensors = Sensors(self, self._apply)
        self._known_lengths: KnownLengths = {}
        # What the hosts print before the run is stored, and so has a log.
        self._early_output: list[str] = []
        self._ending = False
        self._reported_xcoms: set[tuple[str, str]] = set()

    def prepare(self) -> None:
        """Check the run and start its hosts. Raises Refusal before anything is stored or run."""
        left_out = out_of_dates(self.dag, self.run)
        tasks = [task for task in self.dag.tasks if self._will_execute(task) and task.task_id not in left_out]
        for task_id, reason in left_out.items():
            if self.run.includes(task_id):
                self._observer.notice(f"`{task_id}` is left out of this run, since {reason}.")
        pool_sizes = self._services.pools.sizes
        preflight.check_conf(self.dag, tasks, self.run.conf, self.run.root)
        preflight.check_pools(tasks, pool_sizes)
        for line in preflight.ignored_settings(self.dag, tasks, pool_sizes):
            self._observer.notice(line)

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
        self.progress = Progress(self.dag, self.run, self.database, self._known_lengths, self._changed)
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
        """Warn if it is missing because this run leaves that task out."""
        others = self.progress.instances.get(task_id, [])
        if self.run.includes(task_id) or all(other.state == SUCCESS for other in others):
            return
        if key == SKIP_KEY or (task_id, key) in self._reported_xcoms:
            return
        self._reported_xcoms.add((task_id, key))
        warning = (
            f"`{instance.name}` finds no XCom `{key}` of `{task_id}`, which hasn't succeeded for this date; "
            f"add --task {task_id}"
        )
        self.log(instance, f"leoflow: {warning}\n")
        self._observer.notice(f"warning: {warning}")

    def request_run(self, instance: Instance, message: Message) -> Later:
        return self._services.request_run(self.run, instance, message)

    def log(self, instance: Instance, text: str) -> None:
        if "group::" in text:
            text = _FOLD_MARKS.sub("", text)
        if text:
            text = self.masker.mask_output(text)
            part = LogPart(instance.task_id, instance.map_index, instance.tries, text)
            self.database.add_log(self.run, part)

    def skip(self, task_ids: Iterable[str]) -> None:
        for task_id in task_ids:
            for instance in self.progress.instances.get(task_id, ()):
                if instance.state not in (*FINISHED, RUNNING, REMOVED):
                    self.progress.move(instance, SKIPPED)

    def identity(self, instance: Instance) -> Message:
        """The instance and its run, as a host is given them."""
        return {
            "run": described(self.run),
            "task_id": instance.task_id,
            "map_index": instance.map_index,
            "tries": instance.tries,
            "max_tries": last_retried_try(self.dag.tasks_by_id[instance.task_id], instance, self.run),
            "attempt": instance.attempt,
            "starts": instance.starts,
            "started": stamp(instance.started),
            "deferral": instance.deferral,
        }

    def _will_execute(self, task: Task) -> bool:
        return self.run.includes(task.task_id) and not self._is_marked(task)

    def _is_marked(self, task: Task) -> bool:
        return self.run.mark_success is not None and bool(re.fullmatch(self.run.mark_success, task.task_id))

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
        if self._is_marked(task):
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
        if outcome.state == UP_FOR_RETRY and self.run.options.no_retries:
            # A retry policy may ask for one, whatever the task was told.
            outcome.state = FAILED
        instance.error = None
        if outcome.state in (FAILED, UP_FOR_RETRY) or self.settings.dry_run:
            instance.error = outcome.error and self.masker.mask_output(outcome.error)
        instance.deferral = outcome.deferral
        if outcome.state == UP_FOR_RETRY:
            delay = outcome.retry_delay
            if delay is None:
                delay = retry_delay(self.dag.tasks_by_id[instance.task_id], instance.tries, instance.name)
            instance.attempt = None
            instance.due = time.time() + delay
        elif outcome.state == UP_FOR_RESCHEDULE:
            instance.reschedules += 1
        if outcome.due:
            instance.due = outcome.due.timestamp()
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
        self.database.mask_xcoms(self.run, self.masker.mask)
        self.database.save_run(self.run)
        self.done = True
        self._observer.ended(self.run)
