"""leoflow and real Airflow, side by side."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path

import projects
from measure import LEOFLOW, Command, environment_in, medians

DAG_BAG = """\
import sys
from airflow.dag_processing.dagbag import DagBag

bag = DagBag(sys.argv[1])
assert len(bag.dags) == int(sys.argv[2]), bag.import_errors
"""


def table(scratch: Path, python: str, rounds: int) -> Iterator[str]:
    yield "| Work | leoflow | Airflow | Times faster |"
    yield "|---|---|---|---|"
    yield from _one_file(scratch, python, rounds)
    yield from _many_files(scratch, python, rounds)
    yield from _chain(scratch, python, rounds)


def _row(work: str, ours: float, theirs: float, memory: tuple[str, str] = ("", "")) -> str:
    return f"| {work} | {ours:.2f} s{memory[0]} | {theirs:.1f} s{memory[1]} | {theirs / ours:.1f} |"


def _afresh(folder: Path, path: str, scratch: Path) -> Command:
    """With an empty cache, which it fills, and with no artifacts yet."""

    def clear() -> None:
        for made in (folder / "build", scratch / "cache"):
            shutil.rmtree(made, ignore_errors=True)

    return Command([LEOFLOW, "compile", path], folder, environment_in(scratch), clear)


def _one_file(scratch: Path, python: str, rounds: int) -> Iterator[str]:
    folder, path = projects.many_files(scratch / "one", 1), "dags/orders_0.py"
    fresh = _afresh(folder, path, scratch)
    again = Command(fresh.words, folder, fresh.environment)
    airflow = Command([python, "-c", DAG_BAG, path, "1"], folder, fresh.environment)
    first, unchanged, theirs = medians([fresh, again, airflow], rounds)
    memory = (f", {fresh.peak_megabytes():.0f} MB", f", {airflow.peak_megabytes():.0f} MB")
    yield _row("Compile one file, no cache", first, theirs, memory)
    yield _row("The same, unchanged", unchanged, theirs)


def _many_files(scratch: Path, python: str, rounds: int) -> Iterator[str]:
    folder, edits = projects.many_files(scratch / "many", 1000), itertools.count(3)
    edited = folder / "dags/orders_500.py"
    source = edited.read_text()

    def edit() -> None:
        edited.write_text(source.replace('"retries": 2', f'"retries": {next(edits)}'))

    fresh = _afresh(folder, "dags", scratch)
    again = Command(fresh.words, folder, fresh.environment, edit)
    airflow = Command([python, "-c", DAG_BAG, "dags", "1000"], folder, fresh.environment)
    first, one_edited, theirs = medians([fresh, again, airflow], rounds)
    yield _row("1,000 files, no cache", first, theirs)
    yield _row("1,000 files, one edited", one_edited, theirs)


def _chain(scratch: Path, python: str, rounds: int) -> Iterator[str]:
    folder = projects.one_file(scratch / "chain", projects.TASKFLOW_CHAIN, 50)
    environment = environment_in(scratch) | {"AIRFLOW__CORE__DAGS_FOLDER": str(folder / "dags")}
    Command([python, "-m", "airflow", "db", "migrate"], folder, environment).run()
    run = [LEOFLOW, "run", "dags/dag.py", "--no-cache"]
    commands = [
        [*run, "--no-native", "--python", python],
        run,
        [python, "-m", "airflow", "dags", "test", "chain"],
    ]
    generic, native, theirs = medians([Command(words, folder, environment) for words in commands], rounds)
    yield _row("Run a chain of 50 TaskFlow tasks, `--no-native`", generic, theirs)
    yield _row("The same, native", native, theirs)
