"""The long run of the generated programs, which `make fuzz` starts."""

import argparse
import os
import sys
from collections import Counter

from generated.programs import program
from generated.trial import FAULTS, SOUND, judge_seeds


def show(seed):
    for name, text in program(seed).files.items():
        print(f"# {name}\n{text}")


def run(seeds, airflow_python):
    counts = Counter()
    for judgement in judge_seeds(seeds, airflow_python):
        seed, kind, _ = judgement.program
        counts[kind.partition(",")[0], judgement.outcome] += 1
        counts["total", judgement.outcome] += 1
        if judgement.outcome in FAULTS:
            print(f"seed {seed} ({kind}): {judgement.outcome}: {judgement.detail[:300]}", flush=True)
    print(" " * 16, *SOUND + FAULTS, sep="  ")
    for kind in sorted({kind for kind, _ in counts}):
        cells = [str(counts[kind, outcome]).rjust(len(outcome)) for outcome in SOUND + FAULTS]
        print(kind.ljust(16), *cells, sep="  ")
    return int(any(counts["total", outcome] for outcome in FAULTS))


def main():
    parser = argparse.ArgumentParser(prog="python -m generated", description=__doc__)
    parser.add_argument("--seeds", default="0:5000", metavar="FIRST:END")
    parser.add_argument("--only", nargs="+", type=int, metavar="SEED", help="judge just these seeds")
    parser.add_argument("--kind", default="", help="judge only programs whose kind starts with this")
    parser.add_argument("--show", nargs="+", type=int, metavar="SEED", help="print these programs")
    parser.add_argument("--python", default=".venv-airflow/bin/python", help="the Python that has Airflow")
    given = parser.parse_args()
    if given.show:
        for seed in given.show:
            show(seed)
        return 0
    seeds = given.only or range(*map(int, given.seeds.split(":")))
    chosen = [seed for seed in seeds if program(seed).kind.startswith(given.kind)]
    return run(chosen, os.path.abspath(given.python))


if __name__ == "__main__":
    sys.exit(main())
