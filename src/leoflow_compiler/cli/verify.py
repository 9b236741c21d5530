"""leoflow verify"""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import click

from leoflow_artifact.assumes import pins_of_the_world
from leoflow_compiler.cli.boundary import FAILED, FINE, say
from leoflow_compiler.cli.options import compile_options, paths_argument, plain_format_option
from leoflow_compiler.cli.reporting import Reporter, show_progress
from leoflow_compiler.core.paths import shown
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.pipeline.run import compile_profiles
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Options
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_compiler.tools.verify.referee import Outcome, Verdict, start_referee

_WORDS: dict[Outcome, str] = {
    "equal": "equal",
    "different": "different",
    "refused": "refused by leoflow",
    "unloadable": "not loaded by Airflow",
    "no-dag": "without a DAG",
}


@click.command("verify")
@paths_argument
@click.option("--python", required=True, metavar="EXE", help="The Python of an environment with Airflow.")
@plain_format_option
@compile_options
def command(paths: tuple[str, ...], python: str, format: str, options: Options) -> int:
    """Load DAG files under real Airflow, and compare that with what leoflow compiles.

    The files really run there, outside the sandbox, with your environment and network.
    """
    options = replace(options, target=DEFAULT_TARGET)
    with Reporter(format, False, sys.stdout).showing_refusals():
        by_profile = compile_profiles(paths or ["."], options, show_progress, across_dags=False)
    results = []
    for compilation in by_profile:
        for result in compilation.files:
            if result.file in compilation.configs:
                results.append((result, compilation.configs[result.file]))
    judged = []
    with start_referee(python) as referee:
        for result, config in results:
            judged.append((verdict := referee.judge(result, config), result, config.profile))
            for line in _lines(verdict, result, config.profile) if format == "text" else ():
                click.echo(harmless(line))
    if format == "json":
        click.echo(
            json.dumps({"airflow": referee.airflow_version, "files": [_record(*one) for one in judged]})
        )
    counts = Counter(verdict.outcome for verdict, _, _ in judged)
    tally = ", ".join(f"{counts[outcome]} {words}" for outcome, words in _WORDS.items() if counts[outcome])
    say(f"Compared with Airflow {referee.airflow_version}: {tally or 'no files'}.")
    return FINE if counts.keys() <= {"equal", "no-dag"} else FAILED


def _errors(result: FileResult) -> list[str]:
    errors = [found for found in result.diagnostics if found.severity == "error"]
    return [
        f"{shown(found.file)}:{found.line}:{found.column}: {found.rule}: {found.message}" for found in errors
    ]


def _exception_line(traceback: str) -> str:
    """The line that names the last exception. Its message may go on for many more."""
    lines = traceback.rpartition('\n  File "')[2].splitlines()
    if "\n  File " in traceback:
        lines = lines[1:]
    for line in lines:
        if line and not line[0].isspace():
            return line
    return traceback.splitlines()[-1]


def _lines(verdict: Verdict, result: FileResult, profile: str | None) -> Iterator[str]:
    if verdict.outcome in ("equal", "no-dag"):
        return
    where = f" (in {profile})" if profile else ""
    yield f"{shown(verdict.file)}{where}: {_WORDS[verdict.outcome]}"
    if verdict.airflow_error:
        yield f"  Airflow: {_exception_line(verdict.airflow_error)}"
    yield from (f"  leoflow: {error}" for error in _errors(result))
    for dag_id, differences in verdict.differences.items():
        for task_id, field, ours, theirs in differences:
            yield f"  {dag_id}{f', task {task_id}' if task_id else ''}: {field}"
            yield f"    leoflow: {json.dumps(ours, ensure_ascii=False)}"
            yield f"    Airflow: {json.dumps(theirs, ensure_ascii=False)}"
    if result.artifacts and (
        pins := pins_of_the_world(json.loads(result.artifacts[0].text).get("assumes", {}))
    ):
        yield f"  help: Airflow isn't given the pin of {' and '.join(pins)}; check that it is still true"


def _record(verdict: Verdict, result: FileResult, profile: str | None) -> dict[str, object]:
    record: dict[str, object] = {
        "file": shown(verdict.file),
        "outcome": verdict.outcome,
        "airflow_error": verdict.airflow_error,
        "errors": _errors(result),
        "differences": [
            {"dag_id": dag_id, "task_id": task_id, "field": field, "leoflow": ours, "airflow": theirs}
            for dag_id, differences in verdict.differences.items()
            for task_id, field, ours, theirs in differences
        ],
    }
    if profile:
        record["profile"] = profile
    return record
