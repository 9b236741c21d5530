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
    # Of one core.
    cpu_share: float
    # The scheduler's CPU time for a chain of other tasks.
    chain_seconds: float


def table(scratch: Path, python: str) -> Iterator[str]:
    yield "| Waiting sensors | Memory | CPU | The scheduler's CPU for 20 other tasks |"
    yield "|---|---|---|---|"
    for count in (1, _MANY):
        modes = '[{}, {"mode": "reschedule"}, {"deferrable": True}]'
        yield _row(f"{count:,}, native, `--slots 1`", _cost(scratch, count, modes, ["--slots", "1"]))
    flags = ["--no-native", "--python", python, "--slots", str(_POKING_IN_AIRFLOW + 1)]
    for count in (1, _POKING_IN_AIRFLOW):
        yield _row(f"{count} poking, `--no-native`", _cost(scratch, count, "[{}]", flags))
    yield f"| 1 poking, `airflow tasks test` | {_in_airflow(scratch, python):.0f} MB | | |"


def _row(name: str, cost: _Cost) -> str:
    return f"| {name} | {cost.megabytes:.0f} MB | {cost.cpu_share:.0%} | {cost.chain_seconds:.2f} s |"


def _project(folder: Path, count: int, modes: str) -> dict[str, str]:
    projects.one_file(folder, projects.SENSORS.replace("MODES", modes), count)
    (folder / "leoflow.yaml").write_text("limits: {seconds: 600}\n")
    return {"AIRFLOW_CONN_FS_DEFAULT": f"fs://?path={folder}"}


def _until(condition: Callable[[], object], process: subprocess.Popen[bytes]) -> None:
    while process.poll() is None and not condition():
        time.sleep(0.5)


def _cpu_seconds(pid: int) -> float:
    total = 0.0
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            times = process.cpu_times()
            total += times.user + times.system
    return total


def _cost(scratch: Path, count: int, modes: str, flags: list[str]) -> _Cost:
    """Once every sensor has poked: first while nothing else happens, then while a chain of tasks runs."""
    folder = scratch / f"sensors-{count}-{len(flags)}"
    environment = environment_in(scratch) | _project(folder, count, modes)
    found: list[float] = []

    def stored(query: str) -> float:
        with contextlib.closing(sqlite3.connect(folder / ".leoflow/state.db")) as database:
            return database.execute(query).fetchone()[0]

    def watch(process: subprocess.Popen[bytes]) -> None:
        _until(lambda: (folder / "began").exists() and stored(_WAITING) >= count, process)
        before = _cpu_seconds(process.pid)
        time.sleep(_WATCHED_SECONDS)
        cpu_share = (_cpu_seconds(process.pid) - before) / _WATCHED_SECONDS
        found.extend([megabytes(process.pid), cpu_share])
        scheduler = psutil.Process(process.pid)
        before = sum(scheduler.cpu_times()[:2])
        (folder / "measured").touch()
        _until((folder / "chained").exists, process)
        found.append(sum(scheduler.cpu_times()[:2]) - before)
        (folder / "made").touch()

    Command([LEOFLOW, "run", "dags", "--feature", "deferrable", *flags], folder, environment).run(watch)
    return _Cost(*found)


def _in_airflow(scratch: Path, python: str) -> float:
    folder = scratch / "sensors-airflow"
    environment = environment_in(scratch) | _project(folder, 1, "[{}]")
    environment["AIRFLOW__CORE__DAGS_FOLDER"] = str(folder / "dags")
    Command([python, "-m", "airflow", "db", "migrate"], folder, environment).run()
    output = folder / "output"
    with output.open("w") as file:
        words = [python, "-u", "-m", "airflow", "tasks", "test", "sensors", "wait_0"]
        process = Command(words, folder, environment).start(file.fileno())
    _until(lambda: "Poking for file" in output.read_text(), process)
    if process.poll() is not None:
        raise SystemExit(f"Airflow's sensor didn't wait:\n{output.read_text()[-3000:]}")
    found = megabytes(process.pid)
    (folder / "made").touch()
    process.wait()
    return found
