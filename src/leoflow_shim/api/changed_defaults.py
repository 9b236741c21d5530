"""The defaults that a DAG relies on and Airflow 3 changed. Only `leoflow fix` asks for these."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from leoflow_artifact.airflow.settings import DATA_INTERVALS
from leoflow_shim.api.settings import setting
from leoflow_shim.core.problems import Subject
from leoflow_shim.core.session import session

_NO_BACKLOG = ("none", "once", "assets", "continuous")
_WORDS = {
    "schedule": (
        "has no schedule: Airflow 2 ran it daily, and Airflow 3 runs it only when triggered",
        "add `schedule=timedelta(days=1)` to keep that, or `schedule=None`",
    ),
    "catchup": (
        "doesn't set `catchup`: Airflow 2 ran the intervals that it had missed, and Airflow 3 doesn't",
        "add `catchup=True` to keep that, or `catchup=False`",
    ),
    "intervals": (
        "has a cron or timedelta schedule: in Airflow 2 a run's logical date began its data interval, and in "
        "Airflow 3 it is the time of the run",
        "use CronDataIntervalTimetable or DeltaDataIntervalTimetable to keep `ds` and the data intervals",
    ),
}


def warn_of_changed_defaults(dag: Any, given: Mapping[str, Any]) -> None:
    """`given` holds the DAG's arguments, and the defaults that the project's settings pin."""
    timetable = dag.timetable
    topics = []
    if "schedule" not in given:
        topics.append("schedule")
    elif _lost_its_intervals(timetable, given["schedule"]):
        topics.append("intervals")
    if "catchup" not in given and ("schedule" not in given or timetable.kind not in _NO_BACKLOG):
        topics.append("catchup")
    for topic in topics:
        message, help = _WORDS[topic]
        subjects = (Subject("old-default", topic),)
        cause = f"Airflow 2's default for the {topic}"
        session.warn("changed-default", f"`{dag.dag_id}` {message}", help, cause=cause, subjects=subjects)


def _lost_its_intervals(timetable: Any, schedule: object) -> bool:
    if timetable is schedule or timetable.kind not in ("cron", "delta") or timetable.data_intervals:
        return False
    return bool(setting(DATA_INTERVALS, True))
