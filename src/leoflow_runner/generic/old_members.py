"""Adds the attributes and methods that tasks most often used in Airflow 2 to Airflow 3's classes."""

from __future__ import annotations

import datetime as dt
from collections.abc import Collection
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import pendulum
from airflow import sdk
from airflow.sdk.api.datamodels._generated import DagRun
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

from leoflow_artifact.model import Dag
from leoflow_artifact.values import decode
from leoflow_runner.core.old_pulls import OldPull
from leoflow_runner.core.records import RETURN_KEY, instant

_RUN = "_ti_context_from_server.dag_run"
# By class, each old attribute and the path to its value.
_RENAMED = {
    RuntimeTaskInstance: {
        "dag_run": _RUN,
        "execution_date": f"{_RUN}.logical_date",
        "logical_date": f"{_RUN}.logical_date",
        "log": "task.log",
        "operator": "task.task_type",
        "operator_name": "task.operator_name",
        "pool": "task.pool",
        "pool_slots": "task.pool_slots",
        "priority_weight": "task.priority_weight",
        "task_display_name": "task.task_display_name",
    },
    DagRun: {"execution_date": "logical_date"},
    sdk.DAG: {"concurrency": "max_active_tasks", "fail_stop": "fail_fast", "full_filepath": "fileloc"},
}
_new_pull = RuntimeTaskInstance.xcom_pull


def add_old_members(dag: Dag, timetable: Any) -> None:
    for kind, names in _RENAMED.items():
        for name, path in names.items():
            setattr(kind, name, property(attrgetter(path)))

    RuntimeTaskInstance.get_dagrun = lambda ti: ti.dag_run
    RuntimeTaskInstance.xcom_pull = _xcom_pull
    sdk.BaseOperator.xcom_push = staticmethod(lambda context, key, value: context["ti"].xcom_push(key, value))
    sdk.BaseOperator.xcom_pull = staticmethod(
        lambda context, *args, **kwargs: context["ti"].xcom_pull(*args, **kwargs)
    )

    DagRun.external_trigger = property(lambda run: dag.schedule.kind == "none")
    DagRun.get_state = lambda run: run.state
    DagRun.get_task_instances = _task_instances
    DagRun.get_task_instance = _task_instance

    schedule = dag.schedule.expression or decode(dag.schedule.delta)
    sdk.DAG.schedule_interval = property(lambda _: schedule)
    sdk.DAG.following_schedule = lambda _, date: tick_after(timetable, date)
    sdk.DAG.previous_schedule = lambda _, date: tick_before(timetable, date)


def tick_after(timetable: Any, date: dt.datetime) -> pendulum.DateTime | None:
    """None unless the timetable is a cron line or a period."""
    if not hasattr(timetable, "_get_next"):
        return None
    tick: dt.datetime = timetable._get_next(pendulum.instance(date))
    return pendulum.instance(tick)


def tick_before(timetable: Any, date: dt.datetime) -> pendulum.DateTime | None:
    if not hasattr(timetable, "_get_prev"):
        return None
    tick: dt.datetime = timetable._get_prev(pendulum.instance(date))
    return pendulum.instance(tick)


def _xcom_pull(
    ti: Any,
    task_ids: Any = None,
    dag_id: str | None = None,
    key: str = RETURN_KEY,
    include_prior_dates: bool = False,
    **more: Any,
) -> Any:
    default = more.get("default")
    # Airflow marks its own pulls, which resolve a task's arguments, with this default.
    if include_prior_dates or type(default).__name__ == "ArgNotSet":
        return _new_pull(ti, task_ids, dag_id, key, include_prior_dates, **more)
    run_id = more.get("run_id") or ti.run_id

    def fetch(task_id: str, map_index: int) -> Any:
        return _new_pull(ti, task_id, dag_id, key, map_indexes=map_index, run_id=run_id)

    pull = OldPull(task_runner.SUPERVISOR_COMMS.channel.ask, fetch, dag_id or ti.dag_id, run_id, key)
    return pull.result(task_ids, more.get("map_indexes"), default)


def _task_instances(run: Any, state: Collection[str | None] | None = None) -> list[Any]:
    """As they are now. They can be read and can pull XComs, but changing one changes nothing."""
    if isinstance(state, str):
        state = [state]
    request = {"type": "ListInstances", "dag_id": run.dag_id, "run_id": run.run_id}
    instances = []
    for held in task_runner.SUPERVISOR_COMMS.channel.ask(request)["instances"]:
        if state and held["state"] not in state:
            continue
        dates = {name: instant(held[name]) for name in ("start_date", "end_date")}
        context = SimpleNamespace(dag_run=run)
        instances.append(RuntimeTaskInstance.model_construct(**held | dates, _ti_context_from_server=context))
    return instances


def _task_instance(run: Any, task_id: str, *, map_index: int = -1) -> Any:
    for instance in _task_instances(run):
        if (instance.task_id, instance.map_index) == (task_id, map_index):
            return instance
    return None
