"""From an edit to its diagnostics, through the tests' editor."""

from __future__ import annotations

import os
import statistics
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

# Those of the first row also show whether memory grows.
_EDITS_BY_FILES = {1: 1000, 1000: 100}
_WARM_UP = 20


def table(scratch: Path, python: str, rounds: int) -> Iterator[str]:
    yield "| Files | Edits | Edit to diagnostics | Times faster | Memory, before and after |"
    yield "|---|---|---|---|---|"
    environment = environment_in(scratch)
    alone = projects.many_files(scratch / "loaded", 1)
    [theirs] = medians(
        [Command([python, "-c", DAG_BAG, "dags/orders_0.py", "1"], alone, environment)], rounds
    )
    for files, edits in _EDITS_BY_FILES.items():
        with mock.patch.dict(os.environ, environment):
            editor = Editor()
        try:
            path = _opened(editor, projects.many_files(scratch.resolve() / f"edited_{files}", files), files)
            _median_seconds(editor, path, _WARM_UP)
            before = megabytes(editor.pid)
            ours = _median_seconds(editor, path, edits)
            memory = f"{before:.0f} MB, {megabytes(editor.pid):.0f} MB"
        finally:
            editor.quit()
        yield f"| {files:,} | {edits:,} | {ours * 1000:.0f} ms | {theirs / ours:.0f} | {memory} |"


def _opened(editor: Editor, folder: Path, files: int) -> Path:
    """Opens the first file, and waits for the whole project: a mistake in its last file shows when."""
    first, last = folder / "dags/orders_0.py", folder / f"dags/orders_{files - 1}.py"
    last.write_text(last.read_text().replace("tags=", "tag="))
    editor.type(first, first.read_text())
    editor.diagnostics(last, "unknown-argument")
    return first


def _median_seconds(editor: Editor, path: Path, edits: int) -> float:
    source = path.read_text().replace("tag=", "tags=")
    times = []
    for _ in range(edits):
        start = time.perf_counter()
        editor.type(path, source.replace('"retries": 2', f'"retries": {editor.versions[path]}'))
        editor.diagnostics(path)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
