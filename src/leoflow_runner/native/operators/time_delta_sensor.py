from __future__ import annotations

import datetime as dt
import time

from leoflow_runner.native.waiting.sensor import SENSOR_DEFAULTS, Sensor, Wait, minutes_or_delta, utc_moment

_MODULE = "airflow.providers.standard.sensors.time_delta"


async def wait_for_delta(wait: Wait) -> bool | None:
    if not wait.arguments["deferrable"] and wait.class_name == "TimeDeltaSensor":
        await wait.poke_until_done(_poke)
        return None
    if not wait.is_deferred and await _poke(wait):
        # Airflow gives a result only in this case.
        return True
    async with wait.deferred(wait.timeout):
        await wait.until(_moment(wait).timestamp())
    return None


async def _poke(wait: Wait) -> bool:
    return time.time() > _moment(wait).timestamp()


def _moment(wait: Wait) -> dt.datetime:
    base = utc_moment(wait.run["data_interval_end"] or wait.run["run_after"])
    moment = base + minutes_or_delta(wait.arguments["delta"])
    wait.log(f"Waiting until {moment.isoformat()}")
    return moment


OPERATOR = Sensor(
    names=[f"{_MODULE}.TimeDeltaSensor", f"{_MODULE}.TimeDeltaSensorAsync"],
    wait=wait_for_delta,
    defaults={**SENSOR_DEFAULTS, "delta": None, "deferrable": False, "end_from_trigger": False},
    templated=["delta"],
)
