"""leoflow run"""

from __future__ import annotations

import contextlib
import datetime as dt
import json
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any

import click

from leoflow_compiler.cli.boundary import FAILED, FINE, say
from leoflow_compiler.cli.options import compile_options, plain_format_option, state_option
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.cli.run_target import Target, config_at, load_target, project_of, state_folder
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.suggest import did_you_mean
from leoflow_compiler.project.config.env_file import read_env_file
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.report.streams import unguarded
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_runner.core.records import SUCCESS, Run
from leoflow_runner.core.settings import Settings
from leoflow_runner.core.state import State
from leoflow_runner.engines.launcher import Launcher
from leoflow_runner.scheduler.scheduler import Scheduler, find_run, new_run
from leoflow_runner.views import progress, results


def _date(context: click.Context, parameter: click.Parameter, text: str | None) -> dt.datetime | None:
    try:
        date = None if text is None else dt.datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter("write it as 2025-03-01 or 2025-03-01T06:00:00+01:00") from None
    return date and (date if date.tzinfo else date.replace(tzinfo=dt.UTC))


def _conf(context: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, Any] | None:
    try:
        conf = None if text is None else json.loads(text)
    except ValueError as error:
        raise click.BadParameter(f"it is not JSON: {error}") from None
    if text is not None and not isinstance(conf, dict):
        raise click.BadParameter("""it must be a JSON object, as in '{"region": "eu"}'""")
    return conf


def _pattern(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    try:
        return text and re.compile(text).pattern
    except re.error as error:
        raise click.BadParameter(str(error)) from None


@click.command("run")
@click.argument("what", metavar="[TARGET]", required=False, type=click.Path(exists=True))
@click.option("--dag", "dag_id", metavar="ID", help="The DAG, if TARGET has several.")
@click.option(
    "--date", callback=_date, help="The logical date; UTC unless it says otherwise.  [default: now]"
)
@click.option(
    "--conf", metavar="JSON", callback=_conf, help="The run's configuration, which overrides params."
)
@click.option("--slots", type=click.IntRange(1), default=8, show_default=True, help="Tasks at once.")
@state_option
@click.option("--resume", metavar="RUN_ID", help="Go on with a run that was cut short.")
@click.option(
    "--python", metavar="EXE", help="An environment with Airflow, in place of one that leoflow builds."
)
@click.option(
    "--project", type=click.Path(exists=True, file_okay=False), help="The root of a dag.json's project."
)
@click.option(
    "--env-file",
    "env_files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="Environment variables for the tasks, such as AIRFLOW_CONN_*. Repeatable.",
)
@click.option("--no-native", is_flag=True, help="Run every task through Airflow.")
@click.option("--task", metavar="ID", help="Run only this task, on the XComs of the last run.")
@click.option(
    "--mark-success", metavar="REGEX", callback=_pattern, help="Pass over tasks whose whole id matches."
)
@click.option("--dry-run", is_flag=True, help="Show each task's rendered templates, and execute nothing.")
@click.option("--lineage", metavar="FILE|URL", help="Emit OpenLineage events.")
@plain_format_option
@compile_options
def command(what: str | None, format: str, options: Options, **given: Any) -> int:
    """Run a DAG on this machine, with no Airflow database or server.

    TARGET is a DAG file, a folder or a dag.json.
    """
    if what is None and not given["resume"]:
        raise click.UsageError("give a DAG file, a folder or a dag.json")
    if given["resume"] and (clash := [name for name in ("date", "conf", "task", "dry_run") if given[name]]):
        raise click.UsageError(
            f"--resume goes on with a run as it was, so it can't take --{clash[0].replace('_', '-')}"
        )
    # So that a CI job's cancellation cleans up as Ctrl-C does.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with Reporter("text", False, sys.stderr).showing_refusals(), contextlib.ExitStack() as stack:
        launcher = stack.enter_context(contextlib.closing(Launcher(_settings(given))))
        launcher.head_start()
        loaded = load_target(what, given["dag_id"], given["project"], options) if what else None
        folder = state_folder(given["state"])
        state = stack.enter_context(contextlib.closing(State(None if given["dry_run"] else folder)))
        earlier = None
        if loaded and not given["resume"]:
            earlier = _last_run(folder, loaded, stack) if given["task"] else None
            run = _new_run(loaded, earlier and earlier[1], given)
        else:
            run = _run_to_resume(state, loaded, given)
        config = loaded.config if loaded else config_at(run.root, options)
        live = sys.stderr.isatty() and not given["dry_run"]
        view = (
            progress.LiveTable(say, harmless, unguarded(sys.stderr))
            if live
            else progress.Lines(say, quiet=given["dry_run"])
        )
        project = project_of(config, options, what if what and what.endswith(".json") else None)
        scheduler = Scheduler(state, launcher, project, view)
        try:
            with contextlib.closing(view):
                scheduler.resume(run) if given["resume"] else scheduler.run(run, earlier)
        except KeyboardInterrupt:
            if run.number and not given["dry_run"]:
                say(f"To go on: leoflow run --resume {run.run_id}{_state_flag(given)}")
            raise
        return _report(state, run, format, given)


def _state_flag(given: dict[str, Any]) -> str:
    return f" --state {given['state']}" if given["state"] else ""


def _settings(given: dict[str, Any]) -> Settings:
    environment = dict(os.environ)
    for file in given["env_files"]:
        environment |= read_env_file(file)
    lineage, python = given["lineage"], given["python"]
    if lineage and not lineage.startswith(("http://", "https://")):
        lineage = os.path.abspath(lineage)
        # The provider only logs a file that it can't write.
        open(lineage, "a").close()
    return Settings(
        environment,
        given["slots"],
        python=os.path.abspath(python) if python and os.sep in python else python,
        native_host=None if given["no_native"] else "leoflow_compiler.cli.native_host",
        dry_run=given["dry_run"],
        lineage=None if given["dry_run"] else lineage,
    )


def _last_run(folder: Path, loaded: Target, stack: contextlib.ExitStack) -> tuple[State, Run] | None:
    if not folder.exists():
        return None
    state = stack.enter_context(contextlib.closing(State(folder)))
    return next(((state, run) for run in state.runs(loaded.document["dag_id"])), None)


def _new_run(loaded: Target, earlier: Run | None, given: dict[str, Any]) -> Run:
    ids, task = [task["task_id"] for task in loaded.document["tasks"]], given["task"]
    if task is not None and task not in ids:
        raise UsageError(
            f"the DAG has no task `{task}`; {did_you_mean(task, ids, '`leoflow graph` shows them')}"
        )
    if (pattern := given["mark_success"]) and not any(re.fullmatch(pattern, task_id) for task_id in ids):
        say(f"--mark-success matches no task; it must match a whole id, as `{pattern}.*` might.")
    if task and not earlier:
        say("There is no earlier run, so the task will find no XComs.")
    date = given["date"] or (
        earlier and earlier.logical_date and dt.datetime.fromisoformat(earlier.logical_date)
    )
    conf = earlier.conf if earlier and given["conf"] is None else given["conf"] or {}
    return new_run(
        loaded.document, loaded.config.root, date or None, conf, only_task=task, mark_success=pattern
    )


def _run_to_resume(state: State, loaded: Target | None, given: dict[str, Any]) -> Run:
    run = find_run(state, given["resume"], loaded.document["dag_id"] if loaded else given["dag_id"])
    if loaded and loaded.document != run.document:
        raise UsageError(f"`{run.dag_id}` has changed since that run began; start a new run")
    if loaded or given["project"]:
        run.root = loaded.config.root if loaded else os.path.realpath(given["project"])
    run.mark_success = given["mark_success"] or run.mark_success
    return run


def _report(state: State, run: Run, format: str, given: dict[str, Any]) -> int:
    dry = given["dry_run"]
    if format == "json":
        click.echo(json.dumps(results.result_document(state, run, rendered=dry)))
    lines = (
        results.rendered_lines(state, run) if dry else results.result_lines(state, run, _state_flag(given))
    )
    for line in lines if format == "text" or not dry else ():
        click.echo(harmless(line), err=format == "json")
    unrendered = dry and any(instance.error for instance in results.own_instances(state, run))
    return FINE if run.state == SUCCESS and not unrendered else FAILED
