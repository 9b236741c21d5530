"""The running job's link to the scheduler, for the objects that a DAG file imports."""

from __future__ import annotations

from typing import Any

from leoflow_runner.process.channel import Channel


class _Link:
    channel: Channel
    context: dict[str, Any] | None = None
    # Whether the run's tasks get Airflow 2's context.
    as_airflow2 = False

    def ask(self, kind: str, **fields: Any) -> Any:
        reply = self.channel.ask({"type": kind, **fields})
        if reply and reply["type"] == "Refused":
            raise RuntimeError(reply["reason"])
        return reply


link = _Link()


def get_current_context() -> dict[str, Any]:
    if link.context is None:
        raise RuntimeError("no task is running")
    return link.context
