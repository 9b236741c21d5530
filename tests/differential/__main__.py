"""`make differential`: lists where leoflow and Airflow disagree, and counts the outcomes."""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from differential.comparison import SUITES, ask_airflow, compare

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", default=SUITES)
parser.add_argument("--python", default=".venv-airflow/bin/python", help="the Python that has Airflow")
parser.add_argument("--sample", type=int, help="judge only this many cases")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--only", default="", help="a pattern for the subjects to judge")
parser.add_argument("--answers", type=Path, help="keep Airflow's verdicts here, or use those that are here")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
    answers = (options.answers or Path(home, "answers.jsonl")).resolve()
    if not answers.exists():
        ask_airflow(options.python, home, answers, options.suites, options.sample, options.seed, options.only)
    outcomes = compare(answers.read_text().splitlines(), Path(project))

counts = defaultdict(Counter)
for outcome in outcomes:
    counts[outcome.case.suite][outcome.kind] += 1
    if outcome.kind not in ("taken", "caught"):
        print(outcome)
for suite, count in sorted(counts.items()):
    print(f"{suite}: {count.total()} cases, {dict(sorted(count.items()))}")
raise SystemExit(any(count["wrongly refused"] or count["crashed"] for count in counts.values()))
