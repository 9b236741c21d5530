"""Answers what a task asks of Airflow's API server, from the local state."""

from __future__ import annotations

import contextlib
import datetime as dt
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from leoflow_artifact.assumes import variable_for
from leoflow_artifact.document import from_document
from leoflow_artifact.values import payloads
from leoflow_runner.errors import Refusal
from leoflow_runner.masking import without_named_secrets
from leoflow_runner.native.xcoms import is_readable
from leoflow_runner.process.channel import Message
from leoflow_runner.records import SUCCESS, Instance, Run
from leoflow_runner.schedule.expansion import MAX_MAP_LENGTH
from leoflow_runner.state import XCom

if TYPE_CHECKING:
    from leoflow_runner.schedule.dag_run import DagRun

_NOTED = ("SucceedTask", "TaskState", "RetryTask", "RescheduleTask", "DeferTask", "AwaitInputTask")


def stamp(seconds: float | None) -> str | None:
    return None if seconds is None else dt.datetime.fromtimestamp(seconds, dt.UTC).isoformat()


def instant(text: str | None) -> dt.datetime | None:
    return dt.datetime.fromisoformat(text) if text else None


def described(run: Run) -> Message:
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


def _error(kind: str, **detail: object) -> Message:
    return {"type": "ErrorResponse", "error": kind, "detail": detail}


def refused(reason: str) -> Message:
    """Raised in the task, where an ErrorResponse might be swallowed."""
    return {"type": "Refused", "reason": reason}


class Requests:
    """Each method is named after the message that it answers."""

    def __init__(self, dag_run: DagRun, instance: Instance) -> None:
        self._dag_run, self._instance = dag_run, instance
        self._run, self._state = dag_run.run, dag_run.state
        # What was asked for and not found: its name and description, by the variable that would supply it.
        self._missing: dict[str, tuple[str, str]] = {}

    def answer(self, message: Message) -> Message | None:
        kind = message["type"]
        if kind in _NOTED:
            return None
        if "StateStore" in kind:
            return self._state_store(kind, message)
        if not kind[:1].isupper() or not hasattr(self, kind):
            person = "; pass over the task with --mark-success" if "HITL" in kind else ""
            return refused(f"a local run has no Airflow server to answer {kind}{person}")
        reply: Message | None = getattr(self, kind)(message)
        return reply

    def with_cure(self, error: str) -> str:
        """An error that mentions a missing connection or Variable gets the name of the variable to set."""
        named = [(variable, what) for variable, (name, what) in self._missing.items() if name in error]
        # A hook may fall back on something else, and then fail in words of its own.
        connections = [(key, what) for key, (_, what) in self._missing.items() if "_CONN_" in key]
        for variable, what in named or connections:
            error += f"\n{what} isn't defined: set {variable}, in the environment or with --env-file"
        return error

    @contextlib.contextmanager
    def naming_the_missing(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise type(refusal)(self._dag_run.masker.mask(self.with_cure(str(refusal)))) from None

    def MaskSecret(self, message: Message) -> None:
        self._dag_run.masker.add(message["value"], message.get("name"))

    def SetRenderedFields(self, message: Message) -> None:
        self._instance.rendered = self._dag_run.masker.mask(without_named_secrets(message["rendered_fields"]))

    def SetRenderedMapIndex(self, message: Message) -> None:
        self._instance.map_label = self._dag_run.masker.mask(message["rendered_map_index"])

    def SkipDownstreamTasks(self, message: Message) -> None:
        self._dag_run.skip([task if isinstance(task, str) else task[0] for task in message["tasks"]])

    def GetTaskRescheduleStartDate(self, message: Message) -> Message:
        return {"type": "TaskRescheduleStartDate", "start_date": stamp(self._instance.started)}

    def GetConnection(self, message: Message) -> Message:
        name = message["conn_id"]
        self._missing[variable_for("connections", name)] = (name, f"the connection `{name}`")
        return _error("CONNECTION_NOT_FOUND", conn_id=name)

    def _variables(self) -> str:
        return f"variables {self._run.number}"

    def GetVariable(self, message: Message) -> Message:
        key, held = message["key"], self._state.stored(self._variables())
        if key in held:
            return {"type": "VariableResult", "key": key, "value": held[key]}
        self._missing[variable_for("variables", key)] = (key, f"the Variable `{key}`")
        return _error("VARIABLE_NOT_FOUND", key=key)

    def GetVariableKeys(self, message: Message) -> Message:
        keys = [
            key for key in self._state.stored(self._variables()) if key.startswith(message["prefix"] or "")
        ]
        page = keys[message["offset"] :][: message["limit"]]
        return {"type": "VariableKeysResult", "keys": page, "total_entries": len(keys)}

    def PutVariable(self, message: Message) -> None:
        self._dag_run.masker.add(message["value"], message["key"])
        self._state.store(self._variables(), message["key"], message["value"])

    def DeleteVariable(self, message: Message) -> Message:
        self._state.unstore(self._variables(), message["key"])
        return {"type": "OKResponse", "ok": True}

    def _named_run(self, message: Message) -> Run | None:
        if (message["dag_id"], message["run_id"]) == (self._run.dag_id, self._run.run_id):
            return self._run
        return next(self._state.runs(message["dag_id"], message["run_id"]), None)

    def _xcoms(self, message: Message, map_index: int | None = None) -> list[XCom]:
        run = self._named_run(message)
        runs = [run] if run else []
        if message.get("include_prior_dates"):
            runs += self._earlier(message["dag_id"], (run or self._run).logical_date)
        found = [
            xcom
            for one in runs
            for xcom in self._state.xcoms(one, message["task_id"], message["key"], map_index)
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
            return refused(f"the result has {length} items, and a task can be mapped over at most {limit}")
        if run is None:
            return refused(f"there is no run {message['run_id']} of `{message['dag_id']}`")
        self._dag_run.executors.foreign_xcoms |= not is_readable(message["value"])
        self._state.set_xcom(
            run, XCom(message["task_id"], message["key"], _index(message), message["value"], length)
        )
        return None

    def DeleteXCom(self, message: Message) -> None:
        if run := self._named_run(message):
            self._state.delete_xcoms(run, message["task_id"], _index(message), message["key"])

    def GetXCom(self, message: Message) -> Message:
        found = self._xcoms(message, _index(message))
        return {"type": "XComResult", "key": message["key"], "value": found[0].value if found else None}

    def GetXComCount(self, message: Message) -> Message:
        return {"type": "XComCountResponse", "len": len(self._xcoms(message))}

    def GetXComSequenceItem(self, message: Message) -> Message:
        found = self._xcoms(message)
        if not -len(found) <= message["offset"] < len(found):
            return _error("XCOM_NOT_FOUND", key=message["key"], offset=message["offset"])
        return {"type": "XComSequenceIndexResult", "root": found[message["offset"]].value}

    def GetXComSequenceSlice(self, message: Message) -> Message:
        found = self._xcoms(message)[message.get("start") : message.get("stop") : message.get("step")]
        return {"type": "XComSequenceSliceResult", "root": [xcom.value for xcom in found]}

    def _earlier(self, dag_id: str, before: str | None) -> list[Run]:
        """Latest first."""
        limit = instant(before)
        dated = [(date, run) for run in self._state.runs(dag_id) if (date := instant(run.logical_date))]
        return [
            run
            for date, run in sorted(dated, key=lambda pair: pair[0], reverse=True)
            if limit and date < limit
        ]

    def GetPrevSuccessfulDagRun(self, message: Message) -> Message:
        earlier = self._earlier(self._run.dag_id, self._run.logical_date)
        found = next((described(run) for run in earlier if run.state == SUCCESS), {})
        fields = ("data_interval_start", "data_interval_end", "start_date", "end_date")
        return {"type": "PrevSuccessfulDagRunResult", **{name: found.get(name) for name in fields}}

    def GetPreviousDagRun(self, message: Message) -> Message:
        earlier = self._earlier(message["dag_id"], message["logical_date"])
        found = next((described(run) for run in earlier if message.get("state") in (None, run.state)), None)
        return {"type": "PreviousDagRunResult", "dag_run": found}

    def _chosen_runs(self, message: Message) -> Iterator[Run]:
        """Airflow has one run for a logical date; here it may have been run again, and the last counts."""
        if message.get("run_ids") == [self._run.run_id] and message["dag_id"] == self._run.dag_id:
            yield self._run
            return
        dates = {instant(date) for date in message.get("logical_dates") or ()}
        seen: set[dt.datetime | None] = set()
        for run in self._state.runs(message["dag_id"]):
            date = instant(run.logical_date)
            if run.run_id in (message.get("run_ids") or [run.run_id]) and (not dates or date in dates - seen):
                seen.add(date)
                yield run

    def _chosen_instances(self, message: Message) -> Iterator[tuple[Run, Instance]]:
        for run in self._chosen_runs(message):
            wanted = set(message.get("task_ids") or ())
            if group_id := message.get("task_group_id"):
                dag = from_document(run.document)
                wanted |= {
                    task.task_id
                    for task in dag.tasks
                    if group_id in (group.group_id for group in dag.groups_of(task))
                }
            for instance in self._dag_run.progress.all() if run is self._run else self._state.instances(run):
                if (instance.task_id in wanted or not (wanted or group_id)) and message.get("map_index") in (
                    None,
                    instance.map_index,
                ):
                    yield run, instance

    def GetTICount(self, message: Message) -> Message:
        states = [instance.state or "null" for _, instance in self._chosen_instances(message)]
        return {
            "type": "TICount",
            "count": sum(state in (message.get("states") or [state]) for state in states),
        }

    def GetTaskStates(self, message: Message) -> Message:
        states: dict[str, dict[str, str | None]] = {}
        for run, instance in self._chosen_instances(message):
            key = instance.task_id if instance.map_index < 0 else f"{instance.task_id}_{instance.map_index}"
            states.setdefault(run.run_id, {})[key] = instance.state
        return {"type": "TaskStatesResult", "task_states": states}

    def GetDRCount(self, message: Message) -> Message:
        states = [run.state for run in self._chosen_runs(message)]
        return {
            "type": "DRCount",
            "count": sum(state in (message.get("states") or [state]) for state in states),
        }

    def GetDagRunState(self, message: Message) -> Message:
        run = self._named_run(message)
        return {"type": "DagRunStateResult", "state": run.state} if run else refused("there is no such run")

    def GetDagRun(self, message: Message) -> Message:
        run = self._named_run(message)
        return {"type": "DagRunResult", **described(run)} if run else refused("there is no such run")

    def GetDag(self, message: Message) -> Message:
        unknown = dict.fromkeys(
            ["bundle_name", "bundle_version", "relative_fileloc", "owners", "next_dagrun"]
        )
        return {"type": "DagResult", "dag_id": message["dag_id"], "is_paused": False, "tags": [], **unknown}

    def TriggerDagRun(self, message: Message) -> Message:
        if existing := self._named_run(message):
            if not message.get("reset_dag_run"):
                return _error("DAGRUN_ALREADY_EXISTS")
            self._state.delete_run(existing)
        try:
            self._dag_run.trigger(message)
        except Refusal as refusal:
            return refused(f"`{message['dag_id']}` can't be started: {refusal}")
        return {"type": "OKResponse", "ok": True}

    def ValidateInletsAndOutlets(self, message: Message) -> Message:
        return {"type": "InactiveAssetsResult", "inactive_assets": []}

    def GetAssetByName(self, message: Message) -> Message:
        """An asset that this DAG doesn't define is known only by the name or URI that was asked for."""
        key = "name" if "name" in message else "uri"
        defined = (asset for asset in payloads(self._run.document, "$asset") if asset[key] == message[key])
        asset: dict[str, Any] = next(defined, {})
        known = {name: value for name, value in asset.items() if name == "extra" or isinstance(value, str)}
        return {
            "type": "AssetResult",
            "name": message[key],
            "uri": message[key],
            "group": "asset",
            "extra": {},
            **known,
        }

    GetAssetByUri = GetAssetByName

    def GetAssetEventByAsset(self, message: Message) -> Message:
        """A local run is started by hand, so no asset has events."""
        return {"type": "AssetEventsResult", "asset_events": []}

    GetAssetEventByAssetAlias = GetAssetEventByAsset

    def _state_store(self, kind: str, message: Message) -> Message:
        owner = "Task" if "Task" in kind else "Asset"
        whose = message.get("name") or message.get("uri") or f"{self._run.number} {self._instance.name}"
        scope = f"{owner} {whose}"
        if kind.startswith("Get"):
            held = self._state.stored(scope)
            if message["key"] not in held:
                return _error(f"{owner.upper()}_STORE_NOT_FOUND", key=message["key"])
            return {"type": f"{owner}StateStoreResult", "value": held[message["key"]]}
        if kind.startswith("Set"):
            self._state.store(scope, message["key"], message["value"])
        else:
            self._state.unstore(scope, message.get("key"))
        return {"type": "OKResponse", "ok": True}


def _index(message: Message) -> int:
    return -1 if message.get("map_index") is None else int(message["map_index"])
