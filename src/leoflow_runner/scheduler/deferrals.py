"""Deferred instances, whose triggers wait together in one process."""

from __future__ import annotations

import time
from functools import partial
from typing import TYPE_CHECKING

from leoflow_runner.core.records import DEFERRED, SCHEDULED, Instance
from leoflow_runner.engines.launcher import GENERIC
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers, Job, Later
from leoflow_runner.process.loop import Loop
from leoflow_runner.requests import Requests
from leoflow_runner.scheduler.outcomes import Outcome

if TYPE_CHECKING:
    from leoflow_runner.scheduler.dag_run import DagRun


class Deferrals:
    """Keeps one trigger running for each deferred instance, and resumes the instance when it fires."""

    def __init__(self, dag_run: DagRun, loop: Loop) -> None:
        self._dag_run, self._loop = dag_run, loop
        self._job: Job | None = None
        self._requests = Requests(dag_run, Instance(""))
        self._waiting: dict[str, Instance] = {}
        self._keys: dict[Instance, str] = {}
        # For the triggers' process to collect: what to start, and None for what to cancel.
        self._orders: dict[str, Message | None] = {}

    def changed(self, instance: Instance) -> None:
        if key := self._keys.pop(instance, None):
            del self._waiting[key]
            self._orders[key] = None
        # A native sensor has no trigger.
        if instance.state != DEFERRED or not instance.deferral:
            return
        key = self._keys[instance] = f"{instance.attempt} {instance.starts}"
        self._waiting[key] = instance
        self._orders[key] = self._dag_run.identity(instance)
        if instance.due is not None:
            self._loop.at(max(instance.due, time.time()), partial(self._fail, key, "Trigger timeout"))
        if self._job is None:
            handlers = Handlers(self._answer, partial(self._dag_run.log, Instance("")), self._ended)
            self._job = self._dag_run.executors.hosts[GENERIC].start({"job": "triggers"}, handlers)

    def forget(self) -> None:
        """Leave the instances deferred, whatever their triggers do from now on."""
        self._waiting, self._keys = {}, {}

    def close(self) -> None:
        """The host may go on for other dates."""
        if self._job:
            self._job.stop()

    def _answer(self, message: Message) -> Message | Later | None:
        if message["type"] == "GetOrders":
            orders, self._orders = self._orders, {}
            return {"orders": orders}
        if message["type"] not in ("TriggerEnded", "TriggerWrote"):
            return self._requests.answer(message)
        instance = self._waiting.get(message["key"])
        if message["type"] == "TriggerWrote":
            self._dag_run.log(instance or Instance(""), message["text"])
        elif instance:
            self._trigger_ended(instance, message)
        return None

    def _trigger_ended(self, instance: Instance, message: Message) -> None:
        if "state" in message:
            self._dag_run.end_without_process(instance, Outcome.from_message(message))
        elif "traceback" in message:
            self._fail(message["key"], "Trigger failure", [self._requests.with_help(message["traceback"])])
        elif instance.deferral:
            kwargs = {**instance.deferral["kwargs"], "event": message["event"]}
            self._resume(instance, instance.deferral["method"], kwargs)

    def _fail(self, key: str, error: str, traceback: list[str] | None = None) -> None:
        """Airflow's operators take these words, under this method's name, as the sign of a failed trigger."""
        if instance := self._waiting.get(key):
            self._resume(
                instance, "__fail__", {"error": error, "traceback": self._dag_run.masker.mask(traceback)}
            )

    def _resume(self, instance: Instance, method: str, kwargs: Message) -> None:
        instance.deferral = {"method": method, "kwargs": kwargs}
        self._dag_run.progress.move(instance, SCHEDULED)

    def _ended(self, outcome: Message) -> None:
        self._job = None
        for key in list(self._waiting):
            self._fail(key, "Trigger failure", [outcome.get("died", "the triggers' process ended")])
