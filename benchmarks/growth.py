"""How time and memory follow the size of the work."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import projects
import shapes
from measure import LEOFLOW, Command, environment_in, megabytes
from shapes import Shape

_DRAWN = (
    *("chained TaskFlow tasks", "fanned TaskFlow tasks", "branching tasks", "tasks in nested groups"),
    *("edges between layers of 30 tasks", "linked DAGs in one file"),
)
_COMPARED = (
    ("chained TaskFlow tasks", "every task changed"),
    ("tasks in nested groups", "every task renamed"),
    ("branching tasks", "one change"),
)
_BUNDLED = ("TaskFlow functions", "linked DAGs in one file")
# The unit of `ru_maxrss`.
_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    """The CPU time of a command with all that it starts, and the peak memory of the largest of them."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def table(scratch: Path, python: str) -> Iterator[str]:
    yield "| Work | A tenth of it | All of it | Time grows by | Memory grows by |"
    yield "|---|---|---|---|---|"
    yield from _Rows(scratch).all()
    few, many = (_while_deferred(scratch, python, count) for count in (1, 500))
    yield ""
    setting = "With `--no-native`, one slot and a task running"
    yield f"{setting}, 1 deferred sensor: {few:.0f} MB; 500: {many:.0f} MB."


class _Rows:
    """Each runs one command in a project, and in one of a tenth of its size."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def all(self) -> Iterator[str]:
        files = [projects.many_files(self._scratch / f"files-{count}", count) for count in (300, 3000)]
        yield self._row("Compile 3,000 files", files, "compile", "dags")
        for shape in shapes.SHAPES:
            yield self._row(f"Compile {_title(shape)}", self._projects(shape), "compile", "dags")
        for shape in map(shapes.BY_NAME.__getitem__, _DRAWN):
            # From the artifacts that the rows above have left.
            words = ["graph", "build", "--format", "html"]
            yield self._row(f"The page of {_title(shape)}", self._projects(shape), *words)
        for name, edit in _COMPARED:
            yield self._diff(shapes.BY_NAME[name], edit)
        for shape in map(shapes.BY_NAME.__getitem__, _BUNDLED):
            words = ["bundle", "dags", "--output", "../bundle"]
            yield self._row(f"Bundle {_title(shape)}", self._projects(shape), *words)
        yield self._row(f"Fix {_title(shapes.TO_REWRITE)}", self._projects(shapes.TO_REWRITE), "fix", "dags")
        for wiring in projects.WIRINGS:
            yield self._run(wiring)

    def _projects(self, shape: Shape) -> list[Path]:
        folders = []
        for count in _counts(shape):
            folders.append(self._scratch / f"{count} {shape.name}" / "project")
            if not folders[-1].exists():
                shape.write(folders[-1], count)
        return folders

    def _diff(self, shape: Shape, edit: str) -> str:
        folders = self._projects(shape)
        for folder, count in zip(folders, _counts(shape), strict=True):
            shape.write(folder.with_name(edit), count, shapes.EDITS[edit])
        words = ["diff", "dags", f"../{edit}/dags", "--format", "markdown"]
        return self._row(f"Diff {_title(shape)}, {edit}", folders, *words)

    def _run(self, wiring: str) -> str:
        folders = []
        for count in (100, 1000):
            folder = self._scratch / f"{wiring}-{count}"
            folders.append(projects.one_file(folder, projects.SHAPES, count, wiring))
        return self._row(f"Run a {wiring} of 1,000 Bash tasks", folders, "run", "dags")

    def _row(self, work: str, folders: list[Path], *words: str) -> str:
        environment = environment_in(self._scratch)
        tenth, whole = (_cost(Command([LEOFLOW, *words, "--no-cache"], one, environment)) for one in folders)
        growth = f"{whole.seconds / tenth.seconds:.1f} | {whole.megabytes / tenth.megabytes:.1f}"
        return f"| {work} | {tenth} | {whole} | {growth} |"


def _counts(shape: Shape) -> tuple[int, int]:
    return shape.count // 10, shape.count


def _title(shape: Shape) -> str:
    return f"{shape.count:,} {shape.name}"


def _cost(command: Command) -> Cost:
    costs = []

    def wait(process: subprocess.Popen[bytes]) -> None:
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        costs.append(Cost(used.ru_utime + used.ru_stime, used.ru_maxrss / _PER_MEGABYTE))

    command.run(wait)
    return costs[0]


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
