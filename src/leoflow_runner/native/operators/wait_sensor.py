from __future__ import annotations

from leoflow_runner.native.waiting.sensor import SENSOR_DEFAULTS, Sensor, Wait, minutes_or_delta


async def wait_a_while(wait: Wait) -> None:
    """It never pokes, so its `mode` and `timeout` change nothing."""
    length = minutes_or_delta(wait.arguments["time_to_wait"]).total_seconds()
    wait.log(f"Waiting for {length:g} s")
    if wait.arguments["deferrable"]:
        async with wait.deferred(None):
            await wait.until(wait.started + length)
    elif int(length) < 0:
        raise ValueError("`time_to_wait` is negative")
    else:
        await wait.until(wait.started + int(length))


OPERATOR = Sensor(
    names=["airflow.providers.standard.sensors.time_delta.WaitSensor"],
    wait=wait_a_while,
    defaults={**SENSOR_DEFAULTS, "time_to_wait": None, "deferrable": False},
    templated=["time_to_wait"],
)
