"""Compares our verdict on each case with real Airflow's."""

import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from differential import ours
from differential.bank import Case

SUITES = ("authoring", "standard", "providers")


class Outcome(NamedTuple):
    case: Case
    # The reason for which each side refuses it, or None.
    airflow: str | None
    leoflow: str | None

    @property
    def kind(self):
        if self.leoflow and self.leoflow.startswith(ours.CRASH):
            return "crashed"
        if self.airflow:
            return "caught" if self.leoflow else "missed"
        # In these suites Airflow only loads the file, so it gives no verdict on storing.
        if self.case.suite in ("standard", "providers") and "Airflow can't store" in (self.leoflow or ""):
            return "not compared"
        return "wrongly refused" if self.leoflow else "taken"

    def __str__(self):
        reason = " ".join((self.leoflow or self.airflow or "").split())
        return f"{self.kind}: {self.case.subject} = {self.case.value}: {reason[:200]}"


def ask_airflow(python, folder, output, suites=SUITES, sample=None, seed=0, only=""):
    """Writes a line to `output` for each case."""
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(str(Path(__file__).parents[2] / name) for name in ("tests", "src")),
    }
    request = {"suites": suites, "sample": sample, "seed": seed, "only": only, "output": str(output)}
    command = [os.path.abspath(python), "-m", "differential.real", json.dumps(request)]
    finished = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(finished.stderr[-4000:])


def compare(answers, folder):
    """`answers` are the lines that `ask_airflow` wrote."""
    theirs = {}
    for line in answers:
        version, case, refusal = json.loads(line)
        theirs[Case(*case)] = refusal
    verdicts = ours.refusals({case: bool(refusal) for case, refusal in theirs.items()}, version, folder)
    return [Outcome(case, theirs[case], verdicts[case]) for case in sorted(theirs)]
