"""How one start of a task instance ended."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass, field

from leoflow_artifact.values import Json
from leoflow_runner.core.records import instant
from leoflow_runner.process.channel import Message


@dataclass
class Outcome:
    """What a task's process or its trigger reports. `state` is the one that the instance takes next."""

    state: str
    error: str | None = None
    # In seconds, if the task chose its own wait before a retry.
    retry_delay: float | None = None
    # The next poke, or a deferral's deadline.
    due: dt.datetime | None = None
    deferral: Message | None = None
    # Pushed by a trigger that ended its task.
    xcoms: dict[str, Json] = field(default_factory=dict)

    @staticmethod
    def from_message(message: Message) -> Outcome:
        return Outcome(
            state=message["state"],
            error=message.get("error"),
            retry_delay=message.get("retry_delay"),
            due=instant(message.get("due")),
            deferral=message.get("deferral"),
            xcoms=message.get("xcoms") or {},
        )
