"""What the sensors tell the scheduler. Each message names the sensor whose coroutine made it."""

from __future__ import annotations

import asyncio
import contextvars
import io
import itertools
from collections import deque
from typing import Any

from leoflow_runner.process.channel import Channel, Message

# These bound the scheduler's work for one exchange, however many sensors there are.
_MESSAGES_AT_ONCE = 200
_UNHURRIED_AT_ONCE = 5

current_sensor = contextvars.ContextVar("current_sensor", default="")


class Outbox(io.TextIOBase):
    """Holds the messages that need no answer until the next exchange. It is also the sensors' stdout."""

    def __init__(self) -> None:
        self.has_news = asyncio.Event()
        self._messages: deque[Message] = deque()
        # Only the latest of each sensor.
        self._unhurried: dict[str, Message] = {}

    def send(self, kind: str, **fields: Any) -> None:
        self._messages.append({"type": kind, "sensor": current_sensor.get(), **fields})
        self.has_news.set()

    def send_in_time(self, kind: str, **fields: Any) -> None:
        """For news that the sensor's next such message makes worthless."""
        sensor = current_sensor.get()
        self._unhurried[sensor] = {"type": kind, "sensor": sensor, **fields}

    def write(self, text: str) -> int:
        """What is written in one go stays together, since the scheduler masks each message alone."""
        readable = text.encode(errors="replace").decode()
        last = self._messages[-1] if self._messages else None
        if last and last["type"] == "SensorWrote" and last["sensor"] == current_sensor.get():
            last["text"] += readable
        else:
            self.send("SensorWrote", text=readable)
        return len(text)

    def take(self) -> list[Message]:
        taken: list[Message] = []
        while self._messages and len(taken) < _MESSAGES_AT_ONCE:
            taken.append(self._messages.popleft())
        if not self._messages:
            self.has_news.clear()
            for sensor in list(itertools.islice(self._unhurried, _UNHURRIED_AT_ONCE)):
                taken.append(self._unhurried.pop(sensor))
        return taken


class SensorChannel(Channel):
    """For the requests that need an answer, such as those of a template."""

    def ask(self, message: Message) -> Any:
        return super().ask({**message, "sensor": current_sensor.get()})
