"""How one start of a task instance ended."""

from __future__ import annotations

import datetime as dt
import time
from dataclasses import dataclass, field

from leoflow_artifact.values import Json
from leoflow_runner.core.asset_events import AssetEvent, events_of_outlets
from leoflow_runner.core.records import FAILED, SUCCESS, UP_FOR_RESCHEDULE, UP_FOR_RETRY, Instance, instant
from leoflow_runner.process.channel import Message
from leoflow_runner.requests.base import ActiveRun
from leoflow_runner.scheduler.retries import retry_delay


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
    # What a task that succeeded announces. None where only the artifact says so.
    asset_events: list[AssetEvent] | None = None

    @staticmethod
    def from_message(message: Message) -> Outcome:
        events = None
        if "asset_events" in message:
            events = [AssetEvent(**event) for event in message["asset_events"]]
        return Outcome(
            state=message["state"],
            error=message.get("error"),
            retry_delay=message.get("retry_delay"),
            due=instant(message.get("due")),
            deferral=message.get("deferral"),
            xcoms=message.get("xcoms") or {},
            asset_events=events,
        )

    def record(self, instance: Instance, dag_run: ActiveRun) -> None:
        """All that follows from it, but the instance's new state."""
        task = dag_run.dag.tasks_by_id[instance.task_id]
        if self.state == UP_FOR_RETRY and dag_run.run.options.no_retries:
            # A retry policy may ask for one, whatever the task was told.
            self.state = FAILED
        instance.error = None
        if self.state in (FAILED, UP_FOR_RETRY) or dag_run.settings.dry_run:
            instance.error = self.error and dag_run.masker.mask_output(self.error)
        instance.deferral = self.deferral
        if self.state == UP_FOR_RETRY:
            delay = self.retry_delay
            if delay is None:
                delay = retry_delay(task, instance.tries, instance.name)
            instance.attempt = None
            instance.due = time.time() + delay
        elif self.state == UP_FOR_RESCHEDULE:
            instance.reschedules += 1
        elif self.state == SUCCESS and not dag_run.settings.dry_run:
            if self.asset_events is None:
                self.asset_events = events_of_outlets(task.args.get("outlets"))
            for event in self.asset_events:
                dag_run.database.asset_events.add(dag_run.run, instance, event, time.time())
        if self.due:
            instance.due = self.due.timestamp()
