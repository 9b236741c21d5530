"""The event loop on which all of a run's native sensors wait."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Mapping
from typing import NoReturn

from leoflow_runner.native.link import link
from leoflow_runner.native.plan import Plan
from leoflow_runner.native.waiting.outbox import Outbox, SensorChannel, current_sensor
from leoflow_runner.native.waiting.tries import SensorTry
from leoflow_runner.process.channel import Channel, Message

_POLL_SECONDS = 0.05


def serve_sensors(plans: Mapping[str, Plan], job: Message, root: str, channel: Channel) -> NoReturn:
    link.channel = SensorChannel(channel.socket)
    asyncio.run(_SensorLoop(plans, job["run"], root).serve())


class _SensorLoop:
    def __init__(self, plans: Mapping[str, Plan], run: Message, root: str) -> None:
        self._plans, self._run, self._root = plans, run, root
        self._outbox = Outbox()
        self._waiting: dict[str, asyncio.Task[None]] = {}

    async def serve(self) -> NoReturn:
        with contextlib.redirect_stdout(self._outbox), contextlib.redirect_stderr(self._outbox):
            while True:
                orders = link.ask("ExchangeSensorNews", messages=self._outbox.take())
                for key, job in orders["start"].items():
                    self._waiting[key] = asyncio.create_task(self._wait(key, job))
                for key in orders["cancel"]:
                    if key in self._waiting:
                        self._waiting.pop(key).cancel()
                await asyncio.sleep(0)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._outbox.has_news.wait(), _POLL_SECONDS)

    async def _wait(self, key: str, job: Message) -> None:
        current_sensor.set(key)
        job["run"] = self._run
        outcome = await SensorTry(self._plans[job["task_id"]], job, self._root, self._outbox).outcome()
        self._outbox.send("SensorEnded", **outcome)
        del self._waiting[key]
