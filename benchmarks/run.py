"""Prints the tables of docs/speed.md. `make bench` runs it for the ratios, and `make bench-all` for all."""

from __future__ import annotations

import argparse
import compileall
import itertools
import os
import platform
import tempfile
from collections.abc import Iterator
from pathlib import Path

import against_airflow
import dag_processor
import editing
import growth
import ratios
import sandbox
import sensors
from against_earlier import Comparison

REPOSITORY = Path(__file__).resolve().parent.parent
_GROUPS = {"airflow": ["one-file", "many-files", "run"], "repositories": ["check", "diff", "fix"]}
_GROUPS["ratios"] = [*_GROUPS["airflow"], *_GROUPS["repositories"]]
_PARTS = [*_GROUPS["ratios"], "bundle", "editing", "growth", "sandbox", "sensors"]


def main() -> None:
    given = _arguments()
    # An installed copy has its bytecode, and so does Airflow.
    compileall.compile_dir(REPOSITORY / "src", quiet=1)
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    print(f"{machine}, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as folder:
        for table in _tables(Path(folder), given):
            for line in table:
                print(line, flush=True)
            print()


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=str(REPOSITORY / ".venv-airflow/bin/python"), help="has Airflow")
    parser.add_argument("--rounds", type=int, default=3, help="each time is the median of up to this many")
    parser.add_argument("--only", nargs="+", choices=[*_GROUPS, *_PARTS], default=_PARTS)
    parser.add_argument(
        "--checkouts",
        type=Path,
        help="holds libsys, quefaire and public-datasets; they stay unchanged, or are cloned there",
    )
    parser.add_argument("--revision", default="1351ecb", help="the earlier leoflow, which is built from git")
    parser.add_argument("--earlier", help="that revision's `leoflow` command, if it is installed already")
    return parser.parse_args()


def _tables(scratch: Path, given: argparse.Namespace) -> Iterator[Iterator[str]]:
    """Each part is a generator, so only those that were chosen do any work."""
    chosen = set()
    for name in given.only:
        chosen.update(_GROUPS.get(name, [name]))
    python, rounds = os.path.abspath(given.python), given.rounds
    checkouts = given.checkouts or scratch / "checkouts"
    earlier = Comparison(scratch, checkouts.absolute(), given.revision, given.earlier, rounds)
    rows = {
        "one-file": against_airflow.one_file(scratch, python, rounds),
        "many-files": against_airflow.many_files(scratch, python, rounds),
        "check": earlier.check(),
        "diff": earlier.diff(),
        "fix": earlier.fix(),
        "run": against_airflow.chain(scratch, python, rounds),
    }
    if chosen & rows.keys():
        yield ratios.table(itertools.chain.from_iterable(rows[name] for name in rows if name in chosen))
    others = {
        "bundle": dag_processor.table(scratch, python, rounds),
        "editing": editing.table(scratch, python, rounds),
        "growth": growth.table(scratch, python),
        "sandbox": sandbox.table(scratch, rounds),
        "sensors": sensors.table(scratch, python),
    }
    yield from (others[name] for name in others if name in chosen)


if __name__ == "__main__":
    main()
