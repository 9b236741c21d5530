"""From an edit to its diagnostics, through the tests' editor."""

from __future__ import annotations

import contextlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import projects
from against_airflow import DAG_BAG
from measure import Command, environment_in, medians, megabytes

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from editor import Editor

_EDITS, _FILES, _EDITS_AMONG_MANY = 1000, 1000, 200
# Memory rises and falls as workers are replaced, so the peaks of two such stretches are compared.
_STRETCH = 200
_EDITS_PER_SAMPLE = 10
# For the first check of a whole project, even on a busy machine.
_PROJECT_SECONDS = 900


class _Typist:
    """Edits the first file of a project, and waits for the diagnostics of each edit."""

    def __init__(self, editor: Editor, folder: Path, files: int) -> None:
        self.editor = editor
        self.seconds: list[float] = []
        self._path = projects.many_files(folder, files) / "dags/orders_0.py"
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        self._source = self._path.read_text()
        # Files are checked in order of name, so a mistake in the last shows when all have been.
        last = max(self._path.parent.iterdir(), key=str)
        last.write_text(last.read_text().replace("tags=", "tag="))
        editor.type(self._path, self._path.read_text())
        editor.diagnostics(last, "unknown-argument", seconds=_PROJECT_SECONDS)

    def edit(self) -> None:
        """Each text is new, and every other one has a mistake."""
        number = len(self.seconds)
        source = self._source.replace('"retries": 2', f'"retries": {number + 3}')
        rules = []
        if number % 2:
            source, rules = source.replace("endpoint=", "endpont="), ["unknown-argument"]
        start = time.perf_counter()
        self.editor.type(self._path, source)
        self.editor.diagnostics(self._path, *rules)
        self.seconds.append(time.perf_counter() - start)


def table(scratch: Path, python: str, rounds: int) -> Iterator[str]:
    environment = environment_in(scratch)
    loaded = projects.many_files(scratch / "loaded", 1)
    [theirs] = medians(
        [Command([python, "-c", DAG_BAG, "dags/orders_0.py", "1"], loaded, environment)], rounds
    )
    memory = []
    with _editor(environment) as first, _editor(environment) as second:
        among_many = _Typist(first, scratch / "edited_among_many", _FILES)
        alone = _Typist(second, scratch / "edited_alone", 1)
        for number in range(1, _EDITS + 1):
            alone.edit()
            # They take turns, so that a busy spell hits both alike.
            if number <= _EDITS_AMONG_MANY:
                among_many.edit()
            if number % _EDITS_PER_SAMPLE == 0:
                memory.append(megabytes(second.pid))
    one, many = alone.seconds[:_EDITS_AMONG_MANY], among_many.seconds
    ours = statistics.median(one)
    growth = statistics.median(many) / ours
    samples = _STRETCH // _EDITS_PER_SAMPLE
    early, late = max(memory[:samples]), max(memory[-samples:])
    yield "| Measure | Result | Compared | Target |"
    yield "|---|---|---|---|"
    yield f"| Airflow loads the file | {theirs:.2f} s | | |"
    yield f"| Edit to diagnostics | {_times(one)} | 1/{theirs / ours:.0f} of Airflow's | 1/50 at most |"
    yield f"| The same among {_FILES:,} files | {_times(many)} | {growth:.2f} times that | 2 at most |"
    yield (
        f"| Peak memory in the first and last {_STRETCH} of {_EDITS:,} edits | {early:.0f} MB, {late:.0f} MB "
        f"| {late / early - 1:+.1%} | Level |"
    )


@contextlib.contextmanager
def _editor(environment: dict[str, str]) -> Iterator[Editor]:
    with mock.patch.dict(os.environ, environment):
        editor = Editor()
    try:
        yield editor
    finally:
        editor.quit()


def _times(seconds: list[float]) -> str:
    slow = statistics.quantiles(seconds, n=20)[-1]
    return f"{statistics.median(seconds) * 1000:.0f} ms; 95% within {slow * 1000:.0f} ms"
