"""The values that each parameter is given, as source text. Both sides of the comparison import this."""

from typing import NamedTuple


class Case(NamedTuple):
    """Top-level statements that follow `prelude` and build one DAG, whose id is in `DAG_ID`."""

    # What is counted together, such as "authoring".
    suite: str
    # The class or function, the way in which the value reaches it, and the parameter.
    subject: str
    value: str
    source: str


# One value of each common type.
FEW = ("None", "True", "-1", "3", "'text'", "['a', 'b']", "{'a': 1}", "timedelta(hours=1)", "function")
VALUES = (
    *FEW,
    "0",
    "1.5",
    "''",
    "'3'",
    "[]",
    "[1, None]",
    "('a',)",
    "{'a'}",
    "timedelta(hours=-1)",
    "datetime(2025, 1, 1)",
    "date(2025, 1, 1)",
    "Path('/tmp')",
    "Asset('s3://bucket/key')",
)
_ZONES = ("'UTC'", "'Europe/Lisbon'", "'Mars/Olympus'", "timezone.utc", "timezone(timedelta(hours=2))")
_ZONES += ("ZoneInfo('Asia/Tokyo')", "pendulum.timezone('Asia/Tokyo')", "pendulum.FixedTimezone(3600)")
_DATES = ("'2025-01-01'", "pendulum.datetime(2025, 1, 1, tz='Asia/Tokyo')")
_DATES += tuple(f"datetime(2025, 1, 1, tzinfo={zone})" for zone in _ZONES[3:])
_CRONS = ("'0 6 * * *'", "'0 99 * * *'", "'@daily'", "'@once'", "'@dayly'")
_DELTAS = ("relativedelta(months=1)", "timedelta(0)")
# By a part of the parameter's name: values that are right for it, or nearly so.
NEAR_MISSES = {
    "_date": _DATES,
    "event_dates": ("[datetime(2025, 1, 1)]", "[pendulum.datetime(2025, 1, 1)]", "[date(2025, 1, 1)]"),
    "timezone": _ZONES,
    "cron": _CRONS,
    "expression": _CRONS,
    "schedule": (*_CRONS, *_DELTAS, "'@continuous'", "[Asset('a')]", "[Asset('a'), 'b']"),
    "delta": _DELTAS,
    "interval": _DELTAS,
    "assets": ("[Asset('a')]", "Asset('a') | Asset('b')"),
    "lets": ("[Asset('a')]",),
    "weight_rule": ("'absolute'", "'ABSOLUTE'", "'upstream'"),
    "trigger_rule": ("'all_done'", "'ALL_DONE'"),
    "mode": ("'reschedule'",),
    "resources": ("{'cpus': 1}", "{'cpus': -1}", "{'ram': '1G'}", "{}"),
    "params": (
        "{'n': Param(1, type='integer')}",
        "{'n': Param(1, type='int')}",
        "{'n': Param(1, type=int)}",
        "{'n': Param('a', type='integer')}",
        "{'n': Param(type='string')}",
        "{1: 1}",
        "{'n': {1}}",
    ),
    "access_control": ("{'team': ['can_read']}", "{'team': {'DAGs': {'can_read'}}}"),
    "owner_links": ("{'me': 'https://example.com'}", "{'me': 'example.com'}", "{'me': 'mailto:'}"),
    "allowed_run_types": ("['manual']", "['manaul']", "['scheduled']", "'manual'"),
    "tags": ("['a' * 101]", "[('a',)]"),
    "callback": ("[function]", "coroutine", "'some.module.function'"),
    "kwargs": ("{'context': 1}", "{'trim_blocks': True}"),
    "extra": ("{'a': datetime(2025, 1, 1)}",),
    "name": ("'caf\\xe9'", "' '", "'self'"),
    "_id": ("'a b'", "'a.b'", "'a..b'"),
}


def values_for(parameter, common=VALUES):
    values = list(common)
    for part, more in NEAR_MISSES.items():
        if part in parameter:
            values += more
    return list(dict.fromkeys(values))


_COMMON = """\
from datetime import date, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo
import pendulum
from dateutil.relativedelta import relativedelta
def function(a=None, **context): pass
async def coroutine(**context): pass
"""
_IMPORTS = {
    2: """\
from airflow import DAG
from airflow.datasets import Dataset as Asset
from airflow.decorators import task, task_group
from airflow.models.baseoperator import BaseOperator
from airflow.models.param import Param
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.sensors.base import BaseSensorOperator
from airflow.sensors.bash import BashSensor
from airflow.utils.edgemodifier import Label
from airflow.utils.task_group import TaskGroup
""",
    3: """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.bash import BashSensor
from airflow.sdk import DAG, Asset, BaseOperator, BaseSensorOperator, Label, Param, TaskGroup, task, task_group
""",
}


def prelude(airflow_version):
    return _COMMON + _IMPORTS[airflow_version]
