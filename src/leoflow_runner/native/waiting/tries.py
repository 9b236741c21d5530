"""One try of a native sensor, by the rules of Airflow's BaseSensorOperator."""

from __future__ import annotations

import asyncio
import contextlib
import datetime as dt
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from leoflow_runner.core.errors import described
from leoflow_runner.core.records import DEFERRED, SUCCESS, UP_FOR_RESCHEDULE, stamp
from leoflow_runner.native.context import TaskInstance
from leoflow_runner.native.errors import AirflowTaskTimeout, airflow_error, is_airflows
from leoflow_runner.native.plan import Plan
from leoflow_runner.native.tasks import outcome_of, push_result, render_fields, shown_value
from leoflow_runner.native.waiting.outbox import Outbox
from leoflow_runner.native.waiting.sensor import Sensor, Wait, seconds
from leoflow_runner.process.channel import Message

_DEFAULT_TIMEOUT = 7 * 24 * 3600
# The loop's clock stands still while a laptop sleeps, so a long wait looks at the wall clock this often.
_LONGEST_SLEEP = 30
_REMEMBERED_LINES = 4


class _Rescheduled(Exception):
    def __init__(self, due: float) -> None:
        self.due = due


class SensorTry:
    """The `Wait` that a sensor's functions get. `outcome` does the whole try."""

    # The `execution_timeout` of the start that is under way.
    _limit: asyncio.Timeout

    def __init__(self, plan: Plan, job: Message, root: str, outbox: Outbox) -> None:
        self._plan, self._job, self._root, self._outbox = plan, job, root, outbox
        self.class_name = (plan.task.operator_class or "").rpartition(".")[2]
        self.arguments = plan.arguments
        self.run: Message = job["run"]
        self.timezone = plan.live_dag.timezone
        self.started = dt.datetime.fromisoformat(job["started"]).timestamp()
        self.is_deferred: bool = job["is_deferred"]
        self.timeout: float = _DEFAULT_TIMEOUT
        if plan.arguments["timeout"] is not None:
            self.timeout = seconds(plan.arguments["timeout"])
        self.execution_timeout = plan.task.execution_timeout_seconds
        self._interval = seconds(plan.arguments["poke_interval"])
        self._reschedules: int = job["reschedules"]
        self._last_lines: tuple[str, ...] = ()

    async def outcome(self) -> Message:
        try:
            result = await self._start_until_done()
            push_result(result, self._plan, TaskInstance(self._plan.task, self._job))
            outcome: Message = {"state": SUCCESS}
        except (Exception, AirflowTaskTimeout) as error:
            outcome = outcome_of(error, self._job)
        return outcome | {"reschedules": self._reschedules}

    async def _start_until_done(self) -> Any:
        """As in Airflow, each reschedule renders the templates again, and has its own `execution_timeout`."""
        is_first = True
        while True:
            # Arguments that rendering left as they were hold no template.
            if is_first or self.arguments is not self._plan.arguments:
                self._render(is_first)
            try:
                return await self._start()
            except _Rescheduled as rescheduled:
                due = rescheduled.due
            self._reschedules += 1
            news = {"reschedules": self._reschedules, "due": stamp(due)}
            if is_first:
                self._outbox.send("SensorWaits", state=UP_FOR_RESCHEDULE, **news)
            else:
                self._outbox.send_in_time("SensorPoked", **news)
            is_first = False
            await self.until(due)

    def _render(self, is_first: bool) -> None:
        _, rendered = render_fields(self._plan, self._job, self._root)
        arguments = self._plan.arguments | rendered
        if is_first or arguments != self.arguments:
            self._outbox.send("SetRenderedFields", rendered_fields=shown_value(rendered))
        if arguments != self._plan.arguments:
            self.arguments = arguments

    async def _start(self) -> Any:
        sensor = self._plan.operator
        assert isinstance(sensor, Sensor)
        self._limit = asyncio.timeout(self.execution_timeout or None)
        try:
            async with self._limit:
                return await sensor.wait(self)
        except TimeoutError:
            if not self._limit.expired():
                raise
        message = f"the try took longer than its `execution_timeout` of {self.execution_timeout:g} s"
        raise AirflowTaskTimeout(message)

    def log(self, text: str) -> None:
        if text not in self._last_lines:
            self._last_lines = (*self._last_lines, text)[-_REMEMBERED_LINES:]
            now = dt.datetime.now(dt.UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            print(f"[{now}] INFO - {text}")

    def push(self, key: str, value: object) -> None:
        TaskInstance(self._plan.task, self._job).xcom_push(key, value)

    async def pause(self) -> None:
        await asyncio.sleep(self._interval)

    async def until(self, moment: float) -> None:
        # Always once, so that a sensor with no interval lets the others have their turn.
        await asyncio.sleep(0)
        while (left := moment - time.time()) > 0:
            await asyncio.sleep(min(left, _LONGEST_SLEEP))

    async def poke_until_done(self, poke: Callable[[Wait], Awaitable[bool]]) -> None:
        pokes = 0
        while not await self._poke_once(poke):
            pokes += 1
            waited = time.time() - self.started
            if waited > self.timeout:
                kind = "AirflowSkipException" if self.arguments["soft_fail"] else "AirflowSensorTimeout"
                raise airflow_error(kind, self._timeout_message())
            if self._plan.live_task.mode == "reschedule":
                raise _Rescheduled(time.time() + self._next_interval(self._pokes_by(waited), waited))
            await asyncio.sleep(self._next_interval(pokes, waited))
        self.log("The condition is met")

    async def _poke_once(self, poke: Callable[[Wait], Awaitable[bool]]) -> bool:
        try:
            return await poke(self)
        except asyncio.CancelledError:
            if self._limit.expired():
                self._skip_if_soft("a poke outlasted the `execution_timeout`")
            raise
        except Exception as error:
            if is_airflows(error, "AirflowSkipException"):
                raise
            if self.arguments["silent_fail"]:
                self.log(f"The poke failed, and `silent_fail` goes on: {described(error)}")
                return False
            if self.arguments["never_fail"]:
                self._skip_if_soft(str(described(error)))
            raise

    def _skip_if_soft(self, reason: str) -> None:
        if self.arguments["soft_fail"] or self.arguments["never_fail"]:
            raise airflow_error("AirflowSkipException", reason)

    def _timeout_message(self) -> str:
        return f"the sensor has timed out after {time.time() - self.started:.1f} s of waiting"

    def _next_interval(self, pokes: int, waited: float) -> float:
        if not self.arguments["exponential_backoff"]:
            return self._interval
        interval = min(self._backoff(pokes), self.timeout - int(waited))
        if self.arguments["max_wait"]:
            return min(interval, seconds(self.arguments["max_wait"]))
        return interval

    def _backoff(self, pokes: int) -> int:
        """From half the interval, doubling, with a jitter that is fixed for each poke of a try."""
        least = max(int(self._interval * 2.0 ** min(pokes - 2, 64)), 1)
        return least + random.Random(f"{self._job['attempt']} {pokes}").randrange(least)

    def _pokes_by(self, waited: float) -> int:
        """In reschedule mode, Airflow counts the backoff's steps that fit in the time so far."""
        pokes, total = 0, 0
        while self.arguments["exponential_backoff"] and total <= waited:
            pokes += 1
            total += self._backoff(pokes)
        return pokes

    @contextlib.asynccontextmanager
    async def deferred(self, timeout: float | None) -> AsyncIterator[None]:
        self._limit.reschedule(None)
        if self.is_deferred:
            due = self._job["due"]
        else:
            due = None if timeout is None else time.time() + timeout
            self._outbox.send("SensorWaits", state=DEFERRED, due=stamp(due), reschedules=self._reschedules)
        deadline = asyncio.timeout(None if due is None else due - time.time())
        try:
            async with deadline:
                # A deadline that has passed comes before the trigger's first look.
                await asyncio.sleep(0)
                yield
        except Exception as error:
            if deadline.expired():
                self._skip_if_soft(self._timeout_message())
                raise airflow_error("AirflowSensorTimeout", self._timeout_message()) from None
            if not is_airflows(error, "AirflowSkipException"):
                self._skip_if_soft(str(described(error)))
            raise
        self.log("The condition is met")
