from __future__ import annotations

import glob
import os

from leoflow_runner.native.waiting.sensor import SENSOR_DEFAULTS, Sensor, Wait, connection


async def wait_for_file(wait: Wait) -> None:
    if not wait.arguments["deferrable"]:
        await wait.poke_until_done(_poke)
    elif wait.is_deferred or not await _poke(wait):
        async with wait.deferred(wait.timeout):
            while not await _poke(wait):
                await wait.pause()


async def _poke(wait: Wait) -> bool:
    import asyncio

    folder = connection(wait.arguments["fs_conn_id"]).extra_dejson.get("path", "")
    pattern = os.path.join(folder, wait.arguments["filepath"])
    wait.log(f"Waiting for the file {pattern}")
    if not glob.has_magic(pattern) and not os.path.lexists(pattern):
        return False
    # In a thread, since a large tree may take long.
    found = await asyncio.to_thread(_first_file, pattern, wait.arguments["recursive"])
    if found:
        wait.log(f"Found {found}")
    return found is not None


def _first_file(pattern: str, recursive: bool) -> str | None:
    """A folder counts once it has a file, at any depth."""
    for path in glob.iglob(pattern, recursive=recursive):
        if os.path.isfile(path):
            return path
        for folder, _, names in os.walk(path):
            if names:
                return os.path.join(folder, names[0])
    return None


OPERATOR = Sensor(
    names=["airflow.providers.standard.sensors.filesystem.FileSensor"],
    wait=wait_for_file,
    defaults={
        **SENSOR_DEFAULTS,
        "filepath": None,
        "fs_conn_id": "fs_default",
        "recursive": False,
        "deferrable": False,
        "start_from_trigger": False,
    },
    templated=["filepath", "fs_conn_id"],
)
