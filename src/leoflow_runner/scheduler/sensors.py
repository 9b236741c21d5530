"""The instances of native sensors, which take no slot and wait together on one event loop."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from leoflow_runner.core.records import DEFERRED, FAILED, FINISHED, SCHEDULED, Instance, described, instant
from leoflow_runner.engines.executors import WAITS_NATIVELY
from leoflow_runner.engines.launcher import NATIVE
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers, Job, Later
from leoflow_runner.requests import Requests
from leoflow_runner.scheduler.outcomes import Outcome

if TYPE_CHECKING:
    from leoflow_runner.scheduler.dag_run import DagRun

# So that other tasks get their turn while thousands of sensors start.
_STARTS_AT_ONCE = 50


class Sensors:
    """Hands each such instance to the sensors' loop for a whole try, and stores what that reports.

    The instance has the states that it has in Airflow, but its pokes don't pass through the scheduler.
    The loop asks for orders and brings news in one exchange, whose size is bounded.
    """

    def __init__(self, dag_run: DagRun, apply: Callable[[Instance, Outcome], None]) -> None:
        self._dag_run, self._apply = dag_run, apply
        self._job: Job | None = None
        self._queue: deque[Instance] = deque()
        self._waiting: dict[str, tuple[Instance, Requests]] = {}
        self._keys: dict[Instance, str] = {}
        self._to_cancel: list[str] = []

    def __contains__(self, instance: Instance) -> bool:
        return instance in self._keys

    def enqueue(self, instance: Instance) -> None:
        """One that is scheduled, or that was deferred when its run was interrupted."""
        # The generic path may have begun the try, and its trigger means nothing here.
        instance.deferral = None
        self._queue.append(instance)
        if self._job is None:
            handlers = Handlers(self._answer, partial(self._dag_run.log, Instance("")), self._ended)
            request = {"job": "sensors", "run": described(self._dag_run.run)}
            self._job = self._dag_run.executors.hosts[NATIVE].start(request, handlers)

    def changed(self, instance: Instance) -> None:
        if instance.state in FINISHED and instance in self._keys:
            self._to_cancel.append(self._keys[instance])
            self._remove(instance)

    def forget(self) -> None:
        """Leave the instances as they are, whatever the loop reports from now on."""
        self._to_cancel += self._waiting
        self._waiting, self._keys = {}, {}
        self._queue.clear()

    def close(self) -> None:
        """The host may go on for other dates."""
        if self._job:
            self._job.stop()

    def _remove(self, instance: Instance) -> None:
        del self._waiting[self._keys.pop(instance)]

    def _answer(self, message: Message) -> Message | Later | None:
        if message["type"] != "ExchangeSensorNews":
            nobody = Instance("")
            _, requests = self._waiting.get(message["sensor"]) or (nobody, Requests(self._dag_run, nobody))
            return requests.answer(message)
        for news in message["messages"]:
            if news["sensor"] in self._waiting:
                self._take_in(news)
            elif not news["sensor"]:
                self._dag_run.log(Instance(""), news["text"])
        cancelled, self._to_cancel = self._to_cancel, []
        return {"type": "SensorOrders", "start": self._start_some(), "cancel": cancelled}

    def _take_in(self, news: Message) -> None:
        instance, requests = self._waiting[news["sensor"]]
        if news["type"] == "SensorWrote":
            self._dag_run.log(instance, news["text"])
        elif news["type"] == "SensorEnded":
            self._remove(instance)
            instance.reschedules = news["reschedules"]
            outcome = Outcome.from_message(news)
            outcome.error = outcome.error and requests.with_help(outcome.error)
            self._apply(instance, outcome)
        elif news["type"] in ("SensorWaits", "SensorPoked"):
            due = instant(news["due"])
            instance.due, instance.reschedules = due.timestamp() if due else None, news["reschedules"]
            if "state" in news:
                self._dag_run.progress.move(instance, news["state"])
            else:
                self._dag_run.database.save(self._dag_run.run, instance)
        else:
            requests.answer(news)

    def _start_some(self) -> dict[str, Message]:
        jobs: dict[str, Message] = {}
        while self._queue and len(jobs) < _STARTS_AT_ONCE:
            instance = self._queue.popleft()
            if instance.state == SCHEDULED:
                self._dag_run.note_start(instance, WAITS_NATIVELY)
            elif instance.state == DEFERRED:
                instance.path = NATIVE
            else:
                continue
            key = self._keys[instance] = f"{instance.attempt} {instance.starts}"
            self._waiting[key] = instance, Requests(self._dag_run, instance)
            job = jobs[key] = self._dag_run.identity(instance)
            # The loop has it already.
            del job["run"]
            job.update(is_deferred=instance.state == DEFERRED, due=instance.due)
            job["reschedules"] = instance.reschedules
        return jobs

    def _ended(self, outcome: Message) -> None:
        """Those that hadn't started lose a try too, or a loop that can't start would be tried for ever."""
        while self._queue:
            self._start_some()
        self._job = None
        error = outcome.get("died", "the sensors' process ended")
        for instance in list(self._keys):
            if instance in self._keys:
                self._remove(instance)
                self._dag_run.log(instance, f"leoflow: {error}\n")
                self._dag_run.end_without_process(instance, Outcome(FAILED, error))
