"""Compiles checkouts with the sandbox and without it, and compares the artifacts and the findings.

The files run unconfined, so start this without a network: `unshare -n python scripts/compare_sandbox.py ...`
"""

from __future__ import annotations

import argparse
import itertools
import os
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from measure_corpus import projects_in

from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.discover.files import discover

COLUMNS = ("files", "artifacts", "findings", "different")
ROW = "{:<32}{:>8}{:>11}{:>10}{:>11}"


def compare(checkout: Path, helpers: list[str], every: int, workspace: Workspace) -> Counter[str]:
    counts: Counter[str] = Counter()
    numbers = itertools.count()
    for folder, options in projects_in(checkout, helpers):
        found = discover([str(folder)], workspace.projects(options))
        files = [file for file in sorted(found.files) if next(numbers) % every == 0]
        confined = workspace.compile(files, replace(options, sandbox="require"), across_dags=False)
        free = workspace.compile(files, replace(options, sandbox="off"), across_dags=False)
        for one, other in zip(confined.files, free.files, strict=True):
            counts.update(files=1, artifacts=len(one.artifacts), findings=len(one.diagnostics))
            if (one.artifacts, one.diagnostics) != (other.artifacts, other.diagnostics):
                counts.update(different=1)
                print(f"{one.file} differs", file=sys.stderr)
                for finding in set(one.diagnostics) ^ set(other.diagnostics):
                    side = "with" if finding in one.diagnostics else "without"
                    print(f"  only {side} the sandbox: {finding.rule}: {finding.message}", file=sys.stderr)
    return counts


def print_row(name: str, counts: Counter[str]) -> None:
    print(ROW.format(name, *(counts[column] for column in COLUMNS)), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--import-root", action="append", default=[], help="holds `tests_common`")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth file")
    given = parser.parse_args()
    helpers = [os.path.abspath(folder) for folder in given.import_root]
    total: Counter[str] = Counter()
    print(ROW.format("Checkout", *COLUMNS))
    with Workspace() as workspace:
        for checkout in given.checkouts:
            counts = compare(checkout.resolve(), helpers, given.every, workspace)
            print_row(checkout.name, counts)
            total.update(counts)
    print_row("Total", total)
    return int(total["different"] > 0)


if __name__ == "__main__":
    sys.exit(main())
