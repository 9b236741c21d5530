"""What waiting sensors cost, natively and in Airflow."""

from __future__ import annotations

import contextlib
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import projects
import psutil
from measure import LEOFLOW, Command, environment_in, megabytes

_MANY = 5000
_POKING_IN_AIRFLOW = 11
_WATCHED_SECONDS = 10
_WAITING = "SELECT count(*) FROM logs WHERE text LIKE '%for the file%' OR text LIKE '%Poking for file%'"


class _Cost(NamedTuple):
    megabytes: float
    # The scheduler's CPU time for a chain of other tasks.
    chain_seconds: float


def table(scratch: Path, python: str) -> Iterator[str]:
    yield "| Waiting sensors | Memory | The scheduler's CPU for 20 other tasks |"
    yield "|---|---|---|"
    for count in (1, _MANY):
        modes = '[{}, {"mode": "reschedule"}, {"deferrable": True}]'
        yield _row(f"{count:,}, native, `--slots 1`", _cost(scratch, count, modes, ["--slots", "1"]))
    flags = ["--no-native", "--python", python, "--slots", str(_POKING_IN_AIRFLOW + 1)]
    for count in (1, _POKING_IN_AIRFLOW):
        yield _row(f"{count} poking, `--no-native`", _cost(scratch, count, "[{}]", flags))


def _row(name: str, cost: _Cost) -> str:
    return f"| {name} | {cost.megabytes:.0f} MB | {cost.chain_seconds:.2f} s |"


def _project(folder: Path, count: int, modes: str) -> dict[str, str]:
    projects.one_file(folder, projects.SENSORS.replace("MODES", modes), count)
    (folder / "leoflow.yaml").write_text("limits: {seconds: 600}\n")
    return {"AIRFLOW_CONN_FS_DEFAULT": f"fs://?path={folder}"}


def _until(condition: Callable[[], object], process: subprocess.Popen[bytes]) -> None:
    while process.poll() is None and not condition():
        time.sleep(0.5)


def _cost(scratch: Path, count: int, modes: str, flags: list[str]) -> _Cost:
    """Measured once every sensor has poked."""
    folder = scratch / f"sensors-{count}-{len(flags)}"
    environment = environment_in(scratch) | _project(folder, count, modes)
    found: list[float] = []

    def stored(query: str) -> float:
        with contextlib.closing(sqlite3.connect(folder / ".leoflow/state.db")) as database:
            return database.execute(query).fetchone()[0]

    def watch(process: subprocess.Popen[bytes]) -> None:
        _until(lambda: (folder / "began").exists() and stored(_WAITING) >= count, process)
        time.sleep(_WATCHED_SECONDS)
        found.append(megabytes(process.pid))
        scheduler = psutil.Process(process.pid)
        before = sum(scheduler.cpu_times()[:2])
        (folder / "measured").touch()
        _until((folder / "chained").exists, process)
        found.append(sum(scheduler.cpu_times()[:2]) - before)
        (folder / "made").touch()

    Command([LEOFLOW, "run", "dags", "--feature", "deferrable", *flags], folder, environment).run(watch)
    return _Cost(*found)
