"""Runs under real Airflow: finds the cases of some suites, and judges each in this one process.

A suite is a module of this package with a function `cases(version)`.
"""

import gc
import importlib
import json
import logging
import os
import random
import re
import sys
import warnings

from differential.bank import prelude
from leoflow_artifact.real.storing import storing_error


def main(request):
    warnings.simplefilter("ignore")
    import airflow

    version = int(airflow.__version__[0])
    cases = []
    for suite in request["suites"]:
        cases += importlib.import_module(f"differential.{suite}").cases(version)
    cases = [case for case in dict.fromkeys(cases) if re.search(request["only"], case.subject)]
    random.Random(request["seed"]).shuffle(cases)
    judge = Judge(version)
    logging.disable()
    gc.freeze()
    with open(request["output"], "w", buffering=1) as output:
        for case in cases[: request["sample"]]:
            output.write(json.dumps([version, case, judge.refusal(case)]) + "\n")


class Judge:
    """Loads a case as the DagBag does, and then stores it as the DAG processor does."""

    def __init__(self, version):
        self.file = os.path.join(os.environ["AIRFLOW_HOME"], "case.py")
        with open(self.file, "w") as file:
            file.write(prelude(version))
        self.names = {"__name__": "case", "DAG_ID": "case"}
        exec(compile(prelude(version), self.file, "exec"), self.names)

    def refusal(self, case):
        """Why Airflow refuses the case, or None."""
        names = dict(self.names)
        try:
            exec(compile(case.source, self.file, "exec"), names)
            dag = names["dag"]
            dag.validate()
            dag.resolve_template_files()
        except Exception as error:
            return f"loading: {type(error).__name__}: {error}"[:300]
        # Storing takes most of the time, and these suites are about constructors.
        if case.suite not in ("standard", "providers") and (trace := storing_error([dag])):
            raised = re.findall(r"^[\w.]+(?:Error|Exception|Invalid\w*)\b.*", trace, re.MULTILINE)
            return f"storing: {raised[0] if raised else trace[-200:]}"[:300]
        return None


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
