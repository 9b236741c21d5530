"""Prints the tables of docs/speed.md. `make bench` runs it."""

from __future__ import annotations

import argparse
import compileall
import itertools
import os
import platform
import tempfile
from pathlib import Path

import against_airflow
import dag_processor
import editing
import growth
import sensors

REPOSITORY = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=str(REPOSITORY / ".venv-airflow/bin/python"), help="has Airflow")
    parser.add_argument("--rounds", type=int, default=3, help="each time is the median of this many")
    parser.add_argument("--only", choices=["airflow", "bundle", "editing", "growth", "sensors"])
    given = parser.parse_args()
    # An installed copy has its bytecode, and so does Airflow.
    compileall.compile_dir(REPOSITORY / "src", quiet=1)
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    print(f"{machine}, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as folder:
        scratch, python = Path(folder), os.path.abspath(given.python)
        tables = {
            "airflow": against_airflow.table(scratch, python, given.rounds),
            "bundle": dag_processor.table(scratch, python, given.rounds),
            "editing": editing.table(scratch, python, given.rounds),
            "growth": growth.table(scratch, python),
            "sensors": sensors.table(scratch, python),
        }
        for name, lines in tables.items():
            for line in itertools.chain(lines, [""]) if given.only in (None, name) else ():
                print(line, flush=True)


if __name__ == "__main__":
    main()
