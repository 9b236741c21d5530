from __future__ import annotations

import datetime as dt
import time
from typing import Any

from leoflow_artifact.values import timezone_named
from leoflow_runner.native import NeedsAirflow
from leoflow_runner.native.waiting.sensor import SENSOR_DEFAULTS, Sensor, Wait

_MODULE = "airflow.providers.standard.sensors.time"


def check(arguments: dict[str, Any]) -> None:
    if not isinstance(arguments["target_time"], dt.time):
        raise NeedsAirflow("its `target_time` is no time of day")


async def wait_for_time(wait: Wait) -> None:
    if wait.arguments["deferrable"] or wait.class_name == "TimeSensorAsync":
        moment = _moment(wait)
        async with wait.deferred(None):
            await wait.until(moment)
    else:
        await wait.poke_until_done(_poke)


async def _poke(wait: Wait) -> bool:
    return time.time() > _moment(wait)


def _moment(wait: Wait) -> float:
    """On the day on which the try started, in the DAG's zone, whatever the run's date."""
    zone = timezone_named(wait.timezone)
    day = dt.datetime.fromtimestamp(wait.started, zone)
    moment = dt.datetime.combine(day, wait.arguments["target_time"], zone)
    wait.log(f"Waiting until {moment.isoformat()}")
    return moment.timestamp()


OPERATOR = Sensor(
    names=[f"{_MODULE}.TimeSensor", f"{_MODULE}.TimeSensorAsync"],
    wait=wait_for_time,
    defaults={
        **SENSOR_DEFAULTS,
        **dict.fromkeys(["deferrable", "start_from_trigger", "end_from_trigger"], False),
        "target_time": None,
    },
    check=check,
)
