"""Compares leoflow with real Airflow on a folder of checkouts. See docs/fidelity.md.

The files really run, so start this without a network: `unshare -n python scripts/measure_corpus.py ...`
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.verify.referee import Referee, start_referee

FEATURES = ("deferrable", "dynamic-mapping")
ROW = "{:<48}{:>8}{:>8}{:>9}{:>11}{:>12}"


def projects_in(checkout: Path, helpers: list[str]) -> Iterator[tuple[Path, Options]]:
    """Airflow's own repository holds a project for each provider; any other checkout is one."""
    system_tests = sorted(checkout.glob("providers/**/tests/system"))
    for folder in system_tests or [checkout]:
        roots = [str(folder.parent), *helpers] if system_tests else []
        yield folder, Options(FEATURES, ignore=["undeclared-provider"], import_roots=roots, no_cache=True)


def measure(checkout: Path, helpers: list[str], referee: Referee) -> Iterator[dict[str, Any]]:
    for folder, options in projects_in(checkout, helpers):
        compilation = compile_paths([folder], options, across_dags=False)
        for result in compilation.files:
            if config := compilation.configs.get(result.file):
                errors = [vars(found) for found in result.diagnostics if found.severity == "error"]
                yield {**vars(referee.judge(result, config)), "errors": errors}


def print_row(name: str, verdicts: list[dict[str, Any]]) -> None:
    counts = Counter(verdict["outcome"] for verdict in verdicts)
    loaded = [counts[outcome] for outcome in ("equal", "refused", "different")]
    print(ROW.format(name, sum(loaded), *loaded, counts["unloadable"]), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path, help="each is a checkout, or a folder of them")
    parser.add_argument("--python", required=True, help="the Python of an environment with Airflow")
    parser.add_argument("--import-root", action="append", default=[], help="holds `tests_common`")
    parser.add_argument("--details", type=Path, help="write each file's verdict here, as JSON lines")
    given = parser.parse_args()
    os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
    helpers = [os.path.abspath(folder) for folder in given.import_root]
    verdicts = []
    with start_referee(given.python) as referee:
        print(ROW.format("Checkout", "loaded", "equal", "refused", "different", "not loaded"))
        for checkout in given.checkouts:
            found = list(measure(checkout.resolve(), helpers, referee))
            print_row(checkout.name, found)
            verdicts += found
    print_row("Total", verdicts)
    if given.details:
        given.details.write_text("".join(json.dumps(one) + "\n" for one in verdicts))
    return int(any(verdict["outcome"] == "different" for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
