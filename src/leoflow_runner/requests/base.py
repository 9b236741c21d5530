"""What the handlers of a task's requests share, and the replies that mean yes and no."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Protocol

from leoflow_artifact.model import Dag
from leoflow_runner.core.database import Database, XCom
from leoflow_runner.core.masking import Masker
from leoflow_runner.core.records import Instance, Run, instant
from leoflow_runner.core.settings import Settings
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Later


class ActiveRun(Protocol):
    """The run that a request comes from, as far as a request may see or change it."""

    run: Run
    dag: Dag
    database: Database
    settings: Settings
    environment: Mapping[str, str]
    masker: Masker

    def instances(self) -> Iterable[Instance]: ...

    def skip(self, task_ids: Iterable[str]) -> None: ...

    def push(self, run: Run, xcom: XCom) -> None: ...

    def note_missing_xcom(self, instance: Instance, task_id: str, key: str) -> None: ...

    def debug(self, instance: Instance, message: Message) -> Later | None: ...

    def request_run(self, instance: Instance, message: Message) -> Later: ...


def ok_reply() -> Message:
    return {"type": "OKResponse", "ok": True}


def error_reply(kind: str, **detail: object) -> Message:
    return {"type": "ErrorResponse", "error": kind, "detail": detail}


def refused(reason: str) -> Message:
    """Raised in the task, where an ErrorResponse might be swallowed."""
    return {"type": "Refused", "reason": reason}


class RequestHandler:
    """Answers the requests of one task instance. Each subclass adds the messages of one subject."""

    def __init__(self, dag_run: ActiveRun, instance: Instance) -> None:
        self._dag_run, self._instance = dag_run, instance
        self._run, self._database = dag_run.run, dag_run.database
        # What was asked for and not found: its name and description, by the variable that would supply it.
        self._missing: dict[str, tuple[str, str]] = {}

    def _named_run(self, message: Message) -> Run | None:
        if (message["dag_id"], message["run_id"]) == (self._run.dag_id, self._run.run_id):
            return self._run
        return next(self._database.runs(message["dag_id"], message["run_id"]), None)

    def _earlier(self, dag_id: str, before: str | None) -> list[Run]:
        """Runs of the whole DAG, latest first."""
        limit = instant(before)
        if limit is None:
            return []
        dated = []
        for run in self._database.runs(dag_id):
            date = instant(run.logical_date)
            if date and date < limit and run.selection is None:
                dated.append((date, run))
        dated.sort(key=lambda pair: pair[0], reverse=True)
        return [run for _, run in dated]
