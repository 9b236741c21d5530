"""Compares leoflow with real Airflow on a folder of checkouts. See docs/fidelity.md.

The files really run, so start this without a network: `unshare -n python scripts/measure_corpus.py ...`
"""

from __future__ import annotations

import argparse
import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from leoflow_compiler.config.model import Options
from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.verify.referee import start_referee

FEATURES = ("deferrable", "dynamic-mapping")


def projects_in(checkout: Path, helpers: list[str]) -> Iterator[tuple[Path, Options]]:
    """Airflow's own repository holds a project for each provider; any other checkout is one."""
    system_tests = sorted(checkout.glob("providers/**/tests/system"))
    for folder in system_tests or [checkout]:
        roots = [str(folder.parent), *helpers] if system_tests else []
        yield folder, Options(FEATURES, ignore=["undeclared-provider"], import_roots=roots, no_cache=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--python", required=True, help="the Python of an environment with Airflow")
    parser.add_argument("--import-root", action="append", default=[], help="holds `tests_common`")
    parser.add_argument("--details", type=Path, help="write each file's verdict here, as JSON lines")
    given = parser.parse_args()
    os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
    details = []
    with start_referee(given.python) as referee:
        for checkout in given.checkouts:
            counts: Counter[str] = Counter()
            for folder, options in projects_in(checkout, given.import_root):
                compilation = compile_paths([folder], options, across_dags=False)
                for result in compilation.files:
                    verdict = referee.judge(result, compilation.configs[result.file])
                    counts[verdict.outcome] += 1
                    errors = [vars(found) for found in result.diagnostics if found.severity == "error"]
                    details.append({**vars(verdict), "errors": errors})
            print(f"{checkout.name}: {dict(sorted(counts.items()))}")
    if given.details:
        given.details.write_text("".join(json.dumps(one) + "\n" for one in details))


if __name__ == "__main__":
    main()
