"""leoflow and real Airflow, side by side."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path

import projects
from measure import LEOFLOW, Command, environment_in, medians
from ratios import Ratio

DAG_BAG = """\
import sys
from airflow.dag_processing.dagbag import DagBag

bag = DagBag(sys.argv[1])
assert len(bag.dags) == int(sys.argv[2]), bag.import_errors
"""
# The DAG processor serializes each DAG that it has loaded, as leoflow writes an artifact.
_SERIALIZING = f"""\
{DAG_BAG}
from airflow.serialization.serialized_objects import DagSerialization

serialized = [DagSerialization.to_dict(dag) for dag in bag.dags.values()]
"""
_LOADING, _TESTING = "Airflow", "`airflow dags test`"


def _afresh(folder: Path, path: str, scratch: Path) -> Command:
    """With an empty cache, which it fills, and with no artifacts yet."""

    def clear() -> None:
        for made in (folder / "build", scratch / "cache"):
            shutil.rmtree(made, ignore_errors=True)

    return Command([LEOFLOW, "compile", path], folder, environment_in(scratch), clear)


def one_file(scratch: Path, python: str, rounds: int) -> Iterator[Ratio]:
    folder, path = projects.many_files(scratch / "one", 1), "dags/orders_0.py"
    fresh = _afresh(folder, path, scratch)
    again = Command(fresh.words, folder, fresh.environment)
    airflow = Command([python, "-c", _SERIALIZING, path, "1"], folder, fresh.environment)
    first, unchanged, theirs = medians([fresh, again, airflow], rounds)
    note = f"leoflow takes {fresh.peak_megabytes():.0f} MB, and Airflow {airflow.peak_megabytes():.0f} MB"
    yield Ratio("One file, cold", _LOADING, first, theirs, target=15, notes=[note])
    yield Ratio("One file, unchanged", _LOADING, unchanged, theirs, target=50)


def many_files(scratch: Path, python: str, rounds: int) -> Iterator[Ratio]:
    folder, edits = projects.many_files(scratch / "many", 1000), itertools.count(3)
    edited = folder / "dags/orders_500.py"
    source = edited.read_text()

    def edit() -> None:
        edited.write_text(source.replace('"retries": 2', f'"retries": {next(edits)}'))

    fresh = _afresh(folder, "dags", scratch)
    again = Command(fresh.words, folder, fresh.environment, edit)
    airflow = Command([python, "-c", _SERIALIZING, "dags", "1000"], folder, fresh.environment)
    first, one_edited, theirs = medians([fresh, again, airflow], rounds)
    yield Ratio("1,000 files, cold", _LOADING, first, theirs, target=2)
    yield Ratio("1,000 files, one edited", _LOADING, one_edited, theirs, target=40)


def chain(scratch: Path, python: str, rounds: int) -> Iterator[Ratio]:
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
    yield Ratio("Run 50 tasks, generic", _TESTING, generic, theirs, target=6)
    yield Ratio("Run 50 tasks, native", _TESTING, native, theirs, target=30)
