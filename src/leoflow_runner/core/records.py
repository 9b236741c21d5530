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
# Of a run: it belongs to a range of dates, and its turn hasn't come.
QUEUED = "queued"
# The run's date is outside the task's own. Such an instance never starts, and never counts as finished.
REMOVED = "removed"
FINISHED = frozenset({SUCCESS, FAILED, SKIPPED, UPSTREAM_FAILED})
RETURN_KEY = "return_value"

# The content of a dag.json.
Document = dict[str, Any]
# By task, the map indexes that are meant; None for all of its instances.
Selection = dict[str, list[int] | None]


@dataclass
class RunOptions:
    """How a run was asked for, so that `--resume` goes on in the same way. Paths are absolute.

    It holds paths and names, and never a variable's value.
    """

    # The file or folder that was run.
    target: str | None = None
    env_files: list[str] = field(default_factory=list)
    # The connections, the Variables and all else that the env files set.
    variable_names: list[str] = field(default_factory=list)
    python: str | None = None
    slots: int | None = None
    no_native: bool = False
    no_retries: bool = False
    follow_assets: bool = False
    lineage: str | None = None
    # For compiling it again.
    features: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    import_roots: list[str] = field(default_factory=list)
    config: str | None = None
    profile: str | None = None
    pin_names: list[str] = field(default_factory=list)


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
    # With `--task`, the instances that run; the others are copies from an earlier run.
    selection: Selection | None = None
    mark_success: str | None = None
    options: RunOptions = field(default_factory=RunOptions)
    # Airflow's name for what started it.
    run_type: str = "manual"
    # Shared by the runs that one command made for a range of dates.
    batch: str | None = None
    # How often its failed tasks were cleared to run again.
    clears: int = 0
    # Its key in the database; 0 until it is stored.
    number: int = 0

    def includes(self, task_id: str, map_index: int = -1) -> bool:
        """Whether the instance is this run's own. With no index, whether any of the task's is."""
        if self.selection is None:
            return True
        if task_id not in self.selection:
            return False
        indexes = self.selection[task_id]
        return indexes is None or map_index < 0 or map_index in indexes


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
    # The tries that it had when it was last cleared, which don't count against its retries.
    earlier_tries: int = 0
    # Whether `fail_fast` or the run's timeout ended it.
    abandoned: bool = False

    @property
    def name(self) -> str:
        return self.task_id if self.map_index < 0 else f"{self.task_id}[{self.map_index}]"

    @property
    def has_started(self) -> bool:
        """Since it was last cleared."""
        return self.tries > self.earlier_tries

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
        "run_type": run.run_type,
        "clear_number": run.clears,
        "state": run.state,
        "conf": run.conf,
        "consumed_asset_events": [],
        "partition_key": None,
    }
