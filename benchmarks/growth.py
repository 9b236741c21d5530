"""How time and memory follow the size of the work."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import projects
from measure import LEOFLOW, Command, environment_in, megabytes


def table(scratch: Path, python: str) -> Iterator[str]:
    def shape(wiring: str) -> Callable[[Path, int], Path]:
        return lambda folder, count: projects.one_file(folder, projects.SHAPES, count, wiring)

    yield "| Work | A tenth of it | All of it | Time grows by |"
    yield "|---|---|---|---|"
    works = [
        ("Compile 10,000 files", "compile", projects.many_files, 10_000),
        ("Compile a chain of 10,000 tasks", "compile", shape("chain"), 10_000),
        ("Compile a fan of 10,000 tasks", "compile", shape("fan"), 10_000),
        ("Run a chain of 2,000 Bash tasks", "run", shape("chain"), 2000),
        ("Run a fan of 2,000 Bash tasks", "run", shape("fan"), 2000),
    ]
    for number, (work, verb, make, size) in enumerate(works):
        folders = [make(scratch / f"growth-{number}-{count}", count) for count in (size // 10, size)]
        commands = [
            Command([LEOFLOW, verb, "dags", "--no-cache"], one, environment_in(scratch)) for one in folders
        ]
        times = [command.run() for command in commands]
        cells = [
            f"{took:.1f} s, {one.peak_megabytes():.0f} MB" for took, one in zip(times, commands, strict=True)
        ]
        yield f"| {work} | {' | '.join(cells)} | {times[1] / times[0]:.1f} |"
    few, many = (_while_deferred(scratch, python, count) for count in (1, 500))
    yield ""
    setting = "With `--no-native`, one slot and a task running"
    yield f"{setting}, 1 deferred sensor: {few:.0f} MB; 500: {many:.0f} MB."


def _while_deferred(scratch: Path, python: str, count: int) -> float:
    folder, found = projects.one_file(scratch / f"deferred-{count}", projects.DEFERRED, count), []

    def watch(process: subprocess.Popen[bytes]) -> None:
        while process.poll() is None and not (folder / "working").exists():
            time.sleep(0.1)
        # Until every trigger has polled at least once.
        time.sleep(3)
        found.append(megabytes(process.pid))
        (folder / "measured").touch()

    words = [LEOFLOW, "run", "dags", "--feature", "deferrable", "--slots", "1", "--python", python]
    words.append("--no-native")
    Command(words, folder, environment_in(scratch) | {"AIRFLOW_CONN_FS_DEFAULT": f"fs://?path={folder}"}).run(
        watch
    )
    return found[0]
