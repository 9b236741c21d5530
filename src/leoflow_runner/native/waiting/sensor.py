"""What a native sensor's module defines, and what its functions are given."""

from __future__ import annotations

import datetime as dt
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from leoflow_runner.native import NeedsAirflow
from leoflow_runner.native.operators import Operator
from leoflow_runner.native.secrets import Connection
from leoflow_runner.process.channel import Message

# The arguments that every sensor has, apart from `mode`.
SENSOR_DEFAULTS = {
    "poke_interval": 60,
    "timeout": None,
    "soft_fail": False,
    "silent_fail": False,
    "never_fail": False,
    "exponential_backoff": False,
    "max_wait": None,
}


class Wait(Protocol):
    """One try of a sensor."""

    # The last part of its class's path.
    class_name: str
    # Rendered.
    arguments: dict[str, Any]
    # With the fields of Airflow's DagRun.
    run: Message
    # The DAG's.
    timezone: str
    # When the try first started, in Unix seconds. A resumed run keeps it.
    started: float
    # Whether the try has deferred already, before its run was interrupted.
    is_deferred: bool
    # In seconds.
    timeout: float
    execution_timeout: float | None

    def log(self, text: str) -> None:
        """A line that the last pokes wrote too is left out."""

    def push(self, key: str, value: object) -> None: ...

    async def poke_until_done(self, poke: Callable[[Wait], Awaitable[bool]]) -> None:
        """Poke as Airflow does in the sensor's mode, with its timeout, backoff and handling of errors."""

    def deferred(self, timeout: float | None) -> AbstractAsyncContextManager[None]:
        """For a block that does the work of a trigger, and of the method that takes its event."""

    async def pause(self) -> None:
        """For one `poke_interval`."""

    async def until(self, moment: float) -> None:
        """By the wall clock, in Unix seconds."""


@dataclass(frozen=True, kw_only=True)
class Sensor(Operator):
    """An operator that has `wait` in place of `execute`. Its `defaults` include SENSOR_DEFAULTS."""

    # Ends when the sensor's condition holds, and gives the result. It must never block.
    wait: Callable[[Wait], Awaitable[Any]]


def check_sensor(arguments: dict[str, Any]) -> None:
    """Airflow has to report the values that its constructor refuses."""
    for name in ("poke_interval", "timeout", "max_wait"):
        value = arguments[name]
        if value is None and name != "poke_interval":
            continue
        if not isinstance(value, int | float | dt.timedelta) or not seconds(value) >= 0:
            raise NeedsAirflow(f"its `{name}` is no length of time")
    if arguments["soft_fail"] and arguments["never_fail"]:
        raise NeedsAirflow("it has both `soft_fail` and `never_fail`")
    if arguments.get("start_from_trigger"):
        raise NeedsAirflow("it has `start_from_trigger`")


def seconds(length: float | dt.timedelta) -> float:
    if isinstance(length, dt.timedelta):
        return length.total_seconds()
    return length


@cache
def connection(conn_id: str) -> Connection:
    """Read once, since each reading tells the scheduler of its secrets."""
    return Connection.get(conn_id)


def minutes_or_delta(value: Any) -> dt.timedelta:
    if isinstance(value, dt.timedelta):
        return value
    return dt.timedelta(minutes=int(value))


def utc_moment(text: str) -> dt.datetime:
    """Pendulum's, as in a task's context, so that a duration in months is added alike."""
    import pendulum

    return pendulum.instance(dt.datetime.fromisoformat(text)).in_timezone("UTC")
