"""Who is asking, and the two ways to say no."""

from __future__ import annotations

from typing import TYPE_CHECKING

from leoflow_runner.core.records import Instance, Run, instant
from leoflow_runner.process.channel import Message

if TYPE_CHECKING:
    from leoflow_runner.scheduler.dag_run import DagRun


def error_reply(kind: str, **detail: object) -> Message:
    return {"type": "ErrorResponse", "error": kind, "detail": detail}


def refused(reason: str) -> Message:
    """Raised in the task, where an ErrorResponse might be swallowed."""
    return {"type": "Refused", "reason": reason}


class Asker:
    def __init__(self, dag_run: DagRun, instance: Instance) -> None:
        self._dag_run, self._instance = dag_run, instance
        self._run, self._state = dag_run.run, dag_run.state
        # What was asked for and not found: its name and description, by the variable that would supply it.
        self._missing: dict[str, tuple[str, str]] = {}

    def _named_run(self, message: Message) -> Run | None:
        if (message["dag_id"], message["run_id"]) == (self._run.dag_id, self._run.run_id):
            return self._run
        return next(self._state.runs(message["dag_id"], message["run_id"]), None)

    def _earlier(self, dag_id: str, before: str | None) -> list[Run]:
        """Latest first."""
        limit = instant(before)
        dated = [(date, run) for run in self._state.runs(dag_id) if (date := instant(run.logical_date))]
        return [
            run
            for date, run in sorted(dated, key=lambda pair: pair[0], reverse=True)
            if limit and date < limit
        ]
