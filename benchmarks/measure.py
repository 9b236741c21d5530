"""Times a command as a whole process, and samples the memory of all that it starts."""

from __future__ import annotations

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import psutil

LEOFLOW = str(Path(sys.executable).with_name("leoflow"))
# A command that has had this long in all isn't timed again.
_ENOUGH_SECONDS = 30


@dataclass
class Command:
    words: Sequence[str]
    folder: Path
    environment: dict[str, str]
    # Called before each start, and not timed.
    before: Callable[[], object] = field(default=lambda: None)
    statuses: Sequence[int] = (0,)
    # What its latest run printed.
    output: str = ""

    def start(self, output: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.words, cwd=self.folder, env=self.environment, stdout=output, stderr=subprocess.STDOUT
        )

    def run(self, watch: Callable[[subprocess.Popen[bytes]], None] = lambda process: None) -> float:
        """Gives the seconds that it took."""
        self.before()
        with tempfile.TemporaryFile() as output:
            began = time.perf_counter()
            process = self.start(output.fileno())
            watch(process)
            status, took = process.wait(), time.perf_counter() - began
            output.seek(0)
            self.output = output.read().decode(errors="replace")
        if status not in self.statuses:
            self.fail()
        return took

    def fail(self) -> NoReturn:
        sys.exit(f"{' '.join(self.words)} failed in {self.folder}:\n{self.output[-3000:]}")

    def peak_megabytes(self) -> float:
        """In a run of its own, since sampling takes time from the command."""
        samples = [0.0]

        def watch(process: subprocess.Popen[bytes]) -> None:
            while process.poll() is None:
                samples.append(megabytes(process.pid))
                time.sleep(0.005)

        self.run(watch)
        return max(samples)


def megabytes(pid: int) -> float:
    """Of a process and its descendants, with a page that they share counted once where the system tells."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
    return total / 2**20


def medians(commands: Sequence[Command], rounds: int, warm_up: bool = True) -> list[float]:
    """They take turns, so that a busy spell hits all alike. A round to warm up isn't counted."""
    if warm_up:
        for command in commands:
            command.run()
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, taken in zip(commands, times, strict=True):
            if sum(taken) < _ENOUGH_SECONDS:
                taken.append(command.run())
    return [statistics.median(taken) for taken in times]


def environment_in(scratch: Path) -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(scratch),
        "AIRFLOW_HOME": str(scratch / "airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "LEOFLOW_CACHE_DIR": str(scratch / "cache"),
    }
