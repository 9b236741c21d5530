"""A task's context. `members` lists all that a task may use of it."""

from __future__ import annotations

import datetime as dt
import json
import random
import time
import uuid
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from leoflow_artifact.model import Task
from leoflow_runner.core.old_pulls import OldPull
from leoflow_runner.core.records import RETURN_KEY
from leoflow_runner.native.link import link
from leoflow_runner.native.secrets import UNSET, Connection, Variable, find_connection
from leoflow_runner.native.xcoms import restored, serialised
from leoflow_runner.process.channel import Message

DATES = ("logical_date", "data_interval_start", "data_interval_end")
DATE_FORMATS: dict[str, Callable[[Any], str]] = {
    "ds": lambda date: date.strftime("%Y-%m-%d"),
    "ds_nodash": lambda date: date.strftime("%Y%m%d"),
    "ts": lambda date: date.isoformat(),
    "ts_nodash": lambda date: date.strftime("%Y%m%dT%H%M%S"),
    "ts_nodash_with_tz": lambda date: date.isoformat().replace("-", "").replace(":", ""),
}
MACROS = {
    "ds_add": lambda ds, days: (
        (dt.datetime.strptime(str(ds), "%Y-%m-%d") + dt.timedelta(days)).strftime("%Y-%m-%d")
        if days
        else str(ds)
    ),
    "ds_format": lambda ds, input_format, output_format: dt.datetime.strptime(str(ds), input_format).strftime(
        output_format
    ),
    "datetime": dt.datetime,
    "timedelta": dt.timedelta,
    "random": random.random,
    **{module.__name__: module for module in (json, time, uuid)},
}


class TaskInstance:
    def __init__(self, task: Task, job: Message) -> None:
        self.task_id, self.try_number, self.max_tries = task.task_id, job["tries"], job["max_tries"]
        self.dag_id, self.run_id, self.map_index = (
            job["run"]["dag_id"],
            job["run"]["run_id"],
            job["map_index"],
        )

    def _address(self, task_id: str, key: str) -> Message:
        if not isinstance(key, str):
            raise ValueError(f"an XCom's key must be text, not {key!r}")
        return {"dag_id": self.dag_id, "run_id": self.run_id, "task_id": task_id, "key": key}

    def xcom_push(self, key: str, value: Any) -> None:
        link.ask("SetXCom", **self._address(self.task_id, key), value=serialised(value))

    def xcom_pull(
        self,
        task_ids: str | Iterable[str] | None = None,
        dag_id: str | None = None,
        key: str = RETURN_KEY,
        *,
        default: Any = None,
    ) -> Any:
        """As in Airflow 3, what is missing is None whatever the default."""
        if link.as_airflow2:

            def fetch(task_id: str, map_index: int) -> Any:
                reply = link.ask("GetXCom", **self._address(task_id, key), map_index=map_index)
                return restored(reply["value"])

            pull = OldPull(link.channel.ask, fetch, self.dag_id, self.run_id, key)
            return pull.result(task_ids, None, default)
        several = not isinstance(task_ids, str | None)
        values: list[Any] = []
        for task_id in (task_ids or ()) if several else [str(task_ids or self.task_id)]:
            values += restored(link.ask("GetXComSequenceSlice", **self._address(task_id, key))["root"]) or [
                None
            ]
        return values if several or len(values) != 1 else values[0]


class _Variables:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def __getattr__(self, key: str) -> Any:
        return Variable.get(key, UNSET, self._as_json)

    def get(self, key: str, default: Any) -> Any:
        return Variable.get(key, default, self._as_json)


class _Connections:
    def __getattr__(self, conn_id: str) -> Connection:
        return Connection.get(conn_id)

    def get(self, conn_id: str, default_conn: Any = None) -> Any:
        return find_connection(conn_id) or default_conn


class _DagRun:
    def __init__(self, run: Message) -> None:
        self.dag_id, self.run_id, self.conf = run["dag_id"], run["run_id"], run["conf"]
        self._logical_date = run["logical_date"]

    @property
    def logical_date(self) -> dt.datetime | None:
        """Parsed by pydantic, as in Airflow, which gives it a class of zone of its own."""
        from pydantic_core import SchemaValidator, core_schema

        parser = SchemaValidator(core_schema.nullable_schema(core_schema.datetime_schema()))
        date: dt.datetime | None = parser.validate_python(self._logical_date)
        return date


def _dated_keys(task: Task, run: Message) -> dict[str, Any]:
    import pendulum

    if run["logical_date"] is None:
        return {}
    keys: dict[str, Any] = {}
    for name in DATES:
        keys[name] = pendulum.instance(dt.datetime.fromisoformat(run[name])).in_timezone("UTC")
    for name, form in DATE_FORMATS.items():
        keys[name] = form(keys["logical_date"])
    keys["task_instance_key_str"] = f"{run['dag_id']}__{task.task_id}__{keys['ds_nodash']}"
    return keys


def context_for(task: Task, job: Message, params: dict[str, Any]) -> dict[str, Any]:
    run, instance = job["run"], TaskInstance(task, job)
    return {
        **_dated_keys(task, run),
        **dict.fromkeys(["ti", "task_instance"], instance),
        "run_id": run["run_id"],
        "params": params,
        "dag": SimpleNamespace(dag_id=run["dag_id"]),
        "dag_run": _DagRun(run),
        "task": SimpleNamespace(task_id=task.task_id, owner=task.owner or "airflow", retries=task.retries),
        "var": {"value": _Variables(as_json=False), "json": _Variables(as_json=True)},
        "conn": _Connections(),
        "macros": SimpleNamespace(**MACROS),
    }


def environment_for(task: Task, context: dict[str, Any]) -> dict[str, str]:
    values = {
        "DAG_EMAIL": task.args.get("email"),
        "DAG_OWNER": context["task"].owner,
        "DAG_ID": context["dag"].dag_id,
        "TASK_ID": task.task_id,
        "LOGICAL_DATE": context.get("ts"),
        "TRY_NUMBER": context["ti"].try_number,
        "DAG_RUN_ID": context["run_id"],
    }
    if link.as_airflow2:
        values["EXECUTION_DATE"] = context.get("ts")
    return {
        f"AIRFLOW_CTX_{name}": ",".join(value) if isinstance(value, list) else str(value)
        for name, value in values.items()
        if value
    }
