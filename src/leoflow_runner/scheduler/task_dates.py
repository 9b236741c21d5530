"""A task's own `start_date` and `end_date`."""

from __future__ import annotations

import datetime as dt

from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, decode, is_known
from leoflow_runner.core.records import Run, instant


def out_of_dates(dag: Dag, run: Run) -> dict[str, str]:
    """By task, why Airflow would leave it out of this run. A backfill leaves none out."""
    date = instant(run.logical_date)
    if date is None or run.run_type == "backfill":
        return {}
    reasons = {}
    for task in dag.tasks:
        start = _own(task.args.get("start_date"), dag.start_date)
        end = _own(task.args.get("end_date"), dag.end_date)
        if start and date < start:
            reasons[task.task_id] = f"its `start_date` is {start.isoformat()}"
        elif end and date > end:
            reasons[task.task_id] = f"its `end_date` is {end.isoformat()}"
    return reasons


def _own(value: Json, of_dag: Json) -> dt.datetime | None:
    """None if the DAG has the same, as through `default_args`: `--date` may lie outside a DAG's dates."""
    if value is None or not is_known(value):
        return None
    date = decode(value)
    if not isinstance(date, dt.datetime):
        return None
    if date.tzinfo is None:
        date = date.replace(tzinfo=dt.UTC)
    if isinstance(of_dag, str) and instant(of_dag) == date:
        return None
    return date
