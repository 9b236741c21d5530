"""Compiles programs, has real Airflow load them on another kind of host, and judges the results."""

import json
import shlex
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from generated.programs import PROJECT, Program, program
from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.verify.referee import start_referee

BATCH = 250
# Warnings that say that the DAG depends on an order or on the host.
HOST_RULES = {"unstable-dag"}
CRASH_RULES = {"internal-error", "worker-died", "limit-exceeded"}
SOUND = ("equal", "assumed", "host finding", "refused")
FAULTS = ("silent difference", "harmless but not equal", "crash", "Airflow can't load")


class Judgement(NamedTuple):
    program: Program
    # One of SOUND or FAULTS.
    outcome: str
    detail: str = ""


def judge_seeds(seeds, airflow_python):
    """Yields a judgement for each seed."""
    with tempfile.TemporaryDirectory() as scratch, _other_host(Path(scratch), airflow_python) as referee:
        for first in range(0, len(seeds), BATCH):
            programs = [program(seed) for seed in seeds[first : first + BATCH]]
            yield from _judge_batch(programs, Path(scratch, f"project_{first}").resolve(), referee)


@contextmanager
def _other_host(scratch, airflow_python):
    home = scratch / "home"
    home.mkdir()
    variables = {
        "HOME": home,
        "TMPDIR": home,
        "AIRFLOW_HOME": scratch / "airflow",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AWS_EC2_METADATA_DISABLED": "true",
        "PATH": "/usr/bin:/bin",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "TZ": "UTC",
        "USER": "scheduler",
        "COLUMNS": "61",
        "DEPLOYMENT": "prod",
    }
    settings = [f"{name}={value}" for name, value in variables.items()]
    command = ["env", "-i", *settings, airflow_python, "-P", Path(__file__).with_name("other_host.py")]
    launcher = scratch / "python"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    launcher.chmod(0o755)
    with start_referee(str(launcher)) as referee:
        yield referee


def _judge_batch(programs, root, referee):
    for files in [PROJECT, *(one.files for one in programs)]:
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
    by_path = {str(root / next(iter(one.files))): one for one in programs}
    compilation = compile_paths(by_path, Options(no_cache=True), across_dags=False)
    results = {result.file: result for result in compilation.files}
    for path, one in by_path.items():
        verdict = referee.judge(results[path], compilation.configs[path])
        outcome, detail = _outcome(results[path], verdict)
        if one.harmless and outcome in SOUND and outcome != "equal":
            outcome = "harmless but not equal"
        yield Judgement(one, outcome, detail)


def _outcome(result, verdict):
    rules = {found.rule for found in result.diagnostics}
    findings = "; ".join(f"{found.rule}: {found.message}" for found in result.diagnostics)
    if rules & CRASH_RULES:
        return "crash", findings
    if verdict.outcome == "unloadable":
        return "Airflow can't load", verdict.airflow_error.splitlines()[-1]
    if result.failed:
        return "refused", findings
    if verdict.outcome == "equal":
        return "equal", ""
    recorded = any(json.loads(artifact.text).get("assumes") for artifact in result.artifacts)
    if recorded and any(rule.startswith("assumed-") for rule in rules):
        return "assumed", findings
    if rules & HOST_RULES:
        return "host finding", findings
    differences = [one for each in verdict.differences.values() for one in each]
    return "silent difference", f"{differences[:2]} {findings}"
