"""All of a run's triggers, waiting on one asyncio loop."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import io
import pkgutil
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

import greenback
from airflow.sdk import log, serde

from leoflow_runner.generic.tasks import task_instance
from leoflow_runner.process.channel import Channel, Message

_POLL_SECONDS = 0.1
_current_key = contextvars.ContextVar("current_key", default="")


class _Output(io.TextIOBase):
    """Sends what a trigger prints or logs to its task's log, in whole lines so that it can be masked."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._unsent: dict[str, str] = {}

    def write(self, text: str) -> int:
        key = _current_key.get()
        lines, end, rest = (self._unsent.pop(key, "") + text).rpartition("\n")
        if rest:
            self._unsent[key] = rest
        if end:
            readable = (lines + end).encode(errors="replace").decode()
            self._channel.ask({"type": "TriggerWrote", "key": key, "text": readable})
        return len(text)


def serve_triggers(operator_of: Callable[[str], Any], channel: Channel) -> NoReturn:
    async def serve() -> NoReturn:
        waiting: dict[str, asyncio.Task[None]] = {}
        while True:
            for key, job in channel.ask({"type": "GetOrders"})["orders"].items():
                if job is not None:
                    waiting[key] = asyncio.create_task(_watch(key, operator_of(job["task_id"]), job, channel))
                elif key in waiting:
                    waiting.pop(key).cancel()
            await asyncio.sleep(_POLL_SECONDS)

    sys.stdout = sys.stderr = _Output(channel)
    log.reset_logging()
    log.configure_logging(output=sys.stdout)
    asyncio.run(serve())


async def _watch(key: str, operator: Any, job: Message, channel: Channel) -> None:
    _current_key.set(key)
    try:
        outcome = await _first_event(operator, job)
    except (Exception, SystemExit):
        outcome = {"traceback": traceback.format_exc()}
    channel.ask({"type": "TriggerEnded", "key": key, **outcome})


async def _first_event(operator: Any, job: Message) -> Message:
    # Airflow's hooks rely on it to call async code from sync code.
    await greenback.ensure_portal()
    deferral = job["deferral"]
    trigger = pkgutil.resolve_name(deferral["trigger"])(**serde.deserialize(deferral["trigger_kwargs"]))
    trigger.task_instance = task_instance(operator, job)
    try:
        async for event in trigger.run():
            if state := getattr(event, "task_instance_state", None):
                return {"state": state.value, "xcoms": event.xcoms, "error": "its trigger ended it"}
            return {"event": serde.serialize(event.payload)}
    except asyncio.CancelledError:
        if hasattr(trigger, "on_kill"):
            await trigger.on_kill()
        raise
    finally:
        with contextlib.suppress(Exception):
            await trigger.cleanup()
    raise RuntimeError(f"{deferral['trigger']} ended without an event")
