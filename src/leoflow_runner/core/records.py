"""Runs and task instances, as the state holds them. States have Airflow's names; times are Unix seconds."""

from __future__ import annotations

import datetime as dt
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

SUCCESS, FAILED, SKIPPED, UPSTREAM_FAILED = "success", "failed", "skipped", "upstream_failed"
SCHEDULED, RUNNING, DEFERRED = "scheduled", "running", "deferred"
UP_FOR_RETRY, UP_FOR_RESCHEDULE = "up_for_retry", "up_for_reschedule"
FINISHED = frozenset({SUCCESS, FAILED, SKIPPED, UPSTREAM_FAILED})
RETURN_KEY = "return_value"

# The content of a dag.json.
Document = dict[str, Any]


@dataclass
class Run:
    """A run of a DAG. It holds its own artifact, so it can be resumed without the dag.json."""

    dag_id: str
    run_id: str
    # ISO 8601. A triggered run may have no logical date, and then has no interval.
    logical_date: str | None
    run_after: str
    conf: dict[str, Any]
    # The artifact, and the project's root.
    document: Document
    root: str
    started: float
    interval_start: str | None = None
    interval_end: str | None = None
    state: str = RUNNING
    ended: float | None = None
    error: str | None = None
    # With `--task`, the one that runs; the others are copies from an earlier run.
    only_task: str | None = None
    mark_success: str | None = None
    # Its key in the database; 0 until it is stored.
    number: int = 0


@dataclass(eq=False)
class Instance:
    """A task, or one index of a mapped task, in one run. Its state is None until its turn comes."""

    task_id: str
    map_index: int = -1
    state: str | None = None
    tries: int = 0
    reschedules: int = 0
    # The id of the try under way, which lasts through reschedules, deferrals and a resumed run.
    attempt: str | None = None
    # How often that try was started.
    starts: int = 0
    # When it first was: a sensor's clock.
    started: float | None = None
    ended: float | None = None
    # The next poke or retry, or a deferral's deadline.
    due: float | None = None
    # The trigger, and once it has fired, how to resume.
    deferral: dict[str, Any] | None = None
    error: str | None = None
    # "native" or "generic".
    path: str | None = None
    rendered: dict[str, Any] = field(default_factory=dict)
    map_label: str | None = None

    @property
    def name(self) -> str:
        return self.task_id if self.map_index < 0 else f"{self.task_id}[{self.map_index}]"

    def begin_try(self) -> None:
        self.attempt = str(uuid.uuid4())
        self.tries += 1
        self.started = time.time()
        self.starts = 0
        self.deferral = None


def stamp(seconds: float | None) -> str | None:
    return None if seconds is None else dt.datetime.fromtimestamp(seconds, dt.UTC).isoformat()


def instant(text: str | None) -> dt.datetime | None:
    return dt.datetime.fromisoformat(text) if text else None


def described(run: Run) -> dict[str, Any]:
    """As Airflow's DagRun."""
    return {
        "dag_id": run.dag_id,
        "run_id": run.run_id,
        "logical_date": run.logical_date,
        "data_interval_start": run.interval_start,
        "data_interval_end": run.interval_end,
        "run_after": run.run_after,
        "start_date": stamp(run.started),
        "end_date": stamp(run.ended),
        "run_type": "manual",
        "state": run.state,
        "conf": run.conf,
        "consumed_asset_events": [],
        "partition_key": None,
    }
