"""Answers what a task asks of Airflow's API server, from the local state."""

from __future__ import annotations

from leoflow_runner.core.records import stamp
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Later
from leoflow_runner.requests.assets import AssetRequests
from leoflow_runner.requests.base import refused
from leoflow_runner.requests.runs import RunRequests
from leoflow_runner.requests.secrets import SecretRequests
from leoflow_runner.requests.xcoms import XComRequests

_NOTED = ("SucceedTask", "TaskState", "RetryTask", "RescheduleTask", "DeferTask", "AwaitInputTask")


class Requests(XComRequests, SecretRequests, RunRequests, AssetRequests):
    """Each method is named after the message that it answers."""

    def answer(self, message: Message) -> Message | Later | None:
        kind = message["type"]
        if kind in _NOTED:
            return None
        if "StateStore" in kind:
            return self._state_store(kind, message)
        if not kind[:1].isupper() or not hasattr(self, kind):
            help = "; skip the task with --mark-success" if "HITL" in kind else ""
            return refused(f"a local run has no Airflow server to answer {kind}{help}")
        reply: Message | Later | None = getattr(self, kind)(message)
        return reply

    def SetRenderedFields(self, message: Message) -> None:
        masker = self._dag_run.masker
        self._instance.rendered = masker.mask(masker.without_named_secrets(message["rendered_fields"]))

    def SetRenderedMapIndex(self, message: Message) -> None:
        self._instance.map_label = self._dag_run.masker.mask(message["rendered_map_index"])

    def DebuggerPrompt(self, message: Message) -> Later | None:
        return self._dag_run.debug(self._instance, message)

    DebuggerLeft = DebuggerPrompt

    def SkipDownstreamTasks(self, message: Message) -> None:
        self._dag_run.skip([task if isinstance(task, str) else task[0] for task in message["tasks"]])

    def GetTaskRescheduleStartDate(self, message: Message) -> Message:
        return {"type": "TaskRescheduleStartDate", "start_date": stamp(self._instance.started)}
