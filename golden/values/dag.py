"""The value tags that no other case shows."""

import datetime as dt
import os
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import pendulum
from airflow.providers.standard.utils.weekday import WeekDay
from airflow.sdk import DAG, Param, literal, task
from dateutil.relativedelta import FR, relativedelta

HERE = os.path.dirname(__file__)


@dataclass
class Window:
    days: int


@task
def take(**values):
    print(values)


with DAG("values", params={"limit": Param(10, type="integer", description="Rows to read")}) as dag:
    take.override(task_id="scalars")(
        big=2**64,
        nan=float("nan"),
        price=Decimal("1.10"),
        key=UUID(int=1),
        raw=b"\x00\xff",
        surrogate="\udc80",
        accented="café",
    )
    take.override(task_id="collections")(
        pair=(1, "a"),
        names={"rye", "oat"},
        frozen=frozenset({2, 1}),
        by_number={2: "b", 1: "a"},
        query={"$gt": 1},
        ordered={"z": 1, "a": 2},
        steps=range(0, 10, 2),
    )
    take.override(task_id="times")(
        wait=dt.timedelta(minutes=90),
        last_friday=relativedelta(months=1, weekday=FR(-1)),
        repeated_hour=dt.datetime(2025, 10, 26, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")),
        day=dt.date(2025, 1, 31),
        noon=dt.time(12),
        zone=ZoneInfo("Asia/Tokyo"),
        moment=pendulum.datetime(2025, 1, 1),
    )
    take.override(task_id="paths")(text=f"{HERE}/data", command=f"cat {HERE}/data", path=Path(HERE) / "data")
    take.override(task_id="objects")(
        unrendered=literal("{{ ds }}"), weekday=WeekDay.MONDAY, limit=dag.param("limit"), window=Window(7)
    )
