"""Pushing and pulling XComs."""

from __future__ import annotations

import json

from leoflow_runner.core.database import XCom
from leoflow_runner.core.expansion import MAX_MAP_LENGTH
from leoflow_runner.process.channel import Message
from leoflow_runner.requests.base import RequestHandler, error_reply, refused

# The width of the column in Airflow's database.
_LONGEST_KEY = 512


class XComRequests(RequestHandler):
    def _xcoms(self, message: Message, map_index: int | None = None) -> list[XCom]:
        run, key = self._named_run(message), _received(message["key"])
        runs = [run] if run else []
        if message.get("include_prior_dates"):
            runs += self._earlier(message["dag_id"], (run or self._run).logical_date)
        found = [
            xcom for one in runs for xcom in self._database.xcoms(one, message["task_id"], key, map_index)
        ]
        if not found and self._dag_run.settings.dry_run:
            return [
                XCom(message["task_id"], message["key"], -1, f"<{message['key']} of {message['task_id']}>")
            ]
        if not found and run is self._run:
            self._dag_run.note_missing_xcom(self._instance, message["task_id"], key)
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
        key = _received(message["key"])
        if not 0 < len(key) <= _LONGEST_KEY:
            return refused(f"an XCom's key must have 1 to {_LONGEST_KEY} characters, before any `?` or `#`")
        try:
            json.dumps(message["value"], allow_nan=False)
        except ValueError:
            return refused(f"the XCom `{key}` holds NaN or an infinity, which Airflow can't send; use None")
        self._dag_run.push(run, XCom(message["task_id"], key, _index(message), message["value"], length))
        return None

    def DeleteXCom(self, message: Message) -> None:
        if run := self._named_run(message):
            self._database.delete_xcoms(run, message["task_id"], _index(message), _received(message["key"]))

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
        if _received(message["key"]) != message["key"]:
            return _unreachable(message["key"])
        found = self._xcoms(message)
        if not -len(found) <= message["offset"] < len(found):
            return error_reply("XCOM_NOT_FOUND", key=message["key"], offset=message["offset"])
        return {"type": "XComSequenceIndexResult", "root": found[message["offset"]].value}

    def GetXComSequenceSlice(self, message: Message) -> Message:
        if _received(message["key"]) != message["key"]:
            return _unreachable(message["key"])
        found = self._xcoms(message)[message.get("start") : message.get("stop") : message.get("step")]
        return {"type": "XComSequenceSliceResult", "root": [xcom.value for xcom in found]}


def _received(key: str) -> str:
    """Airflow puts the key into a URL unescaped, so its server sees only what comes before `?` or `#`."""
    return key.partition("?")[0].partition("#")[0]


def _unreachable(key: str) -> Message:
    return refused(f"Airflow can't pull the XCom `{key}`, since its key has `?` or `#`")


def _index(message: Message) -> int:
    return -1 if message.get("map_index") is None else int(message["map_index"])
