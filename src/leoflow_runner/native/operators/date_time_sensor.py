from __future__ import annotations

import datetime as dt
import time
from typing import Any

from leoflow_runner.native.waiting.sensor import SENSOR_DEFAULTS, Sensor, Wait

_MODULE = "airflow.providers.standard.sensors.date_time"


async def wait_for_moment(wait: Wait) -> None:
    if wait.class_name == "DateTimeSensor":
        await wait.poke_until_done(_poke)
        return
    moment = _moment(wait)
    async with wait.deferred(None):
        await wait.until(moment)


async def _poke(wait: Wait) -> bool:
    return time.time() > _moment(wait)


def _moment(wait: Wait) -> float:
    """One with no zone is in UTC."""
    import pendulum

    target = wait.arguments["target_time"]
    if isinstance(target, dt.datetime):
        target = target.isoformat()
    if not isinstance(target, str):
        raise TypeError(f"`target_time` must be text or a datetime, not {type(target).__name__}")
    moment: Any = pendulum.parse(target, tz="UTC", strict=False)
    if not isinstance(moment, dt.datetime):
        raise TypeError(f"`target_time` is no date and time: {target}")
    wait.log(f"Waiting until {moment.isoformat()}")
    return moment.timestamp()


OPERATOR = Sensor(
    names=[f"{_MODULE}.DateTimeSensor", f"{_MODULE}.DateTimeSensorAsync"],
    wait=wait_for_moment,
    defaults={**SENSOR_DEFAULTS, "target_time": None, "start_from_trigger": False, "end_from_trigger": False},
    templated=["target_time"],
)
