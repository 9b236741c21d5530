"""What the sandbox adds to a compile with no cache."""

from __future__ import annotations

import resource
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import projects
from measure import LEOFLOW, Command, environment_in

# The difference is smaller than the runs vary, so each round has several pairs: more of the shorter runs.
_PAIRS_BY_FILES = {1: 10, 100: 4}


class _Seconds(NamedTuple):
    wall: float
    cpu: float


def table(scratch: Path, rounds: int) -> Iterator[str]:
    yield "| Compile with no cache | `--sandbox off` | `--sandbox require` | More time | More CPU | Target |"
    yield "|---|---|---|---|---|---|"
    for files, pairs in _PAIRS_BY_FILES.items():
        folder = projects.many_files(scratch / f"confined_{files}", files)
        words = [LEOFLOW, "compile", "dags", "--no-cache", "--sandbox"]
        free = Command([*words, "off"], folder, environment_in(scratch))
        confined = Command([*words, "require"], folder, environment_in(scratch))
        yield _row("One file" if files == 1 else f"{files} files", free, confined, pairs * rounds)


def _row(work: str, free: Command, confined: Command, pairs: int) -> str:
    # This warms the disk's cache, and writes the artifacts.
    confined.run()
    without, within = [], []
    for number in range(pairs):
        # Each goes first in half of the pairs.
        if number % 2:
            without.append(_timed(free))
            within.append(_timed(confined))
        else:
            within.append(_timed(confined))
            without.append(_timed(free))
    both = list(zip(within, without, strict=True))
    wall = statistics.median(one.wall / other.wall for one, other in both) - 1
    cpu = statistics.median(one.cpu / other.cpu for one, other in both) - 1
    times = f"{_median(without)} | {_median(within)}"
    return f"| {work}, {pairs} pairs | {times} | {wall:+.1%} | {cpu:+.1%} | Under 5% |"


def _timed(command: Command) -> _Seconds:
    before = _cpu_of_children()
    wall = command.run()
    return _Seconds(wall, _cpu_of_children() - before)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _median(runs: list[_Seconds]) -> str:
    return f"{statistics.median(run.wall for run in runs):.3f} s"
