"""Pushing and pulling XComs."""

from __future__ import annotations

from leoflow_runner.core.database import XCom
from leoflow_runner.core.expansion import MAX_MAP_LENGTH
from leoflow_runner.process.channel import Message
from leoflow_runner.requests.base import RequestHandler, error_reply, refused


class XComRequests(RequestHandler):
    def _xcoms(self, message: Message, map_index: int | None = None) -> list[XCom]:
        run = self._named_run(message)
        runs = [run] if run else []
        if message.get("include_prior_dates"):
            runs += self._earlier(message["dag_id"], (run or self._run).logical_date)
        found = [
            xcom
            for one in runs
            for xcom in self._database.xcoms(one, message["task_id"], message["key"], map_index)
        ]
        if not found and self._dag_run.settings.dry_run:
            return [
                XCom(message["task_id"], message["key"], -1, f"<{message['key']} of {message['task_id']}>")
            ]
        return found

    def SetXCom(self, message: Message) -> Message | None:
        length, run = message.get("mapped_length"), self._named_run(message)
        limit = int(self._dag_run.environment.get("AIRFLOW__CORE__MAX_MAP_LENGTH", MAX_MAP_LENGTH))
        if length is not None and length > limit:
            return refused(
                f"the result has {length} items, and a task can be mapped over at most {limit}; "
                "return fewer, or raise AIRFLOW__CORE__MAX_MAP_LENGTH"
            )
        if run is None:
            return refused(f"there is no run {message['run_id']} of `{message['dag_id']}`")
        self._dag_run.note_xcom(message["value"])
        self._database.set_xcom(
            run, XCom(message["task_id"], message["key"], _index(message), message["value"], length)
        )
        return None

    def DeleteXCom(self, message: Message) -> None:
        if run := self._named_run(message):
            self._database.delete_xcoms(run, message["task_id"], _index(message), message["key"])

    def GetXCom(self, message: Message) -> Message:
        found = self._xcoms(message, _index(message))
        return {"type": "XComResult", "key": message["key"], "value": found[0].value if found else None}

    def FindXComs(self, message: Message) -> Message:
        """Our own, for Airflow 2's `xcom_pull`: the instances that pushed a key, the latest first."""
        if self._dag_run.settings.dry_run:
            return {"found": [[task_id, -1] for task_id in message["task_ids"] or ["any task"]]}
        run = self._named_run(message)
        if run is None:
            return {"found": []}
        return {"found": self._database.pushers(run, message["key"])}

    def GetXComCount(self, message: Message) -> Message:
        return {"type": "XComCountResponse", "len": len(self._xcoms(message))}

    def GetXComSequenceItem(self, message: Message) -> Message:
        found = self._xcoms(message)
        if not -len(found) <= message["offset"] < len(found):
            return error_reply("XCOM_NOT_FOUND", key=message["key"], offset=message["offset"])
        return {"type": "XComSequenceIndexResult", "root": found[message["offset"]].value}

    def GetXComSequenceSlice(self, message: Message) -> Message:
        found = self._xcoms(message)[message.get("start") : message.get("stop") : message.get("step")]
        return {"type": "XComSequenceSliceResult", "root": [xcom.value for xcom in found]}


def _index(message: Message) -> int:
    return -1 if message.get("map_index") is None else int(message["map_index"])
