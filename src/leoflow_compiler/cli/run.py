"""leoflow run"""

from __future__ import annotations

import contextlib
import datetime as dt
import json
import os
import re
import shlex
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

from leoflow_artifact.document import from_document
from leoflow_compiler.cli import run_options
from leoflow_compiler.cli.boundary import FAILED, FINE, say
from leoflow_compiler.cli.options import SourcePath, compile_options, plain_format_option, state_option
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.cli.run_options import DEFAULT_SLOTS, KeptFlags
from leoflow_compiler.cli.run_resume import reload_target
from leoflow_compiler.cli.run_target import artifact_path, config_at, load_target, project_of, state_folder
from leoflow_compiler.cli.run_tasks import earlier_run, selection_of
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.report.streams import unguarded
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import SUCCESS, Document, Run, RunOptions, instant
from leoflow_runner.core.settings import ProjectSettings
from leoflow_runner.engines.launcher import Launcher
from leoflow_runner.scheduler.creation import EarlierRun, new_run
from leoflow_runner.scheduler.scheduler import Scheduler
from leoflow_runner.views import progress, results


@dataclass(frozen=True)
class _Flags(KeptFlags):
    """The command's own options, by the names that click gives them."""

    dag_id: str | None
    date: dt.datetime | None
    conf: dict[str, Any] | None
    state: str | None
    resume: str | None
    project: str | None
    tasks: tuple[str, ...]
    downstream: bool
    mark_success: str | None
    dry_run: bool


class _Start(NamedTuple):
    """A run that is ready to be handed to the scheduler."""

    run: Run
    database: Database
    launcher: Launcher
    project: ProjectSettings
    # With `--task`, where the other tasks' results come from.
    earlier: EarlierRun | None = None
    # For a failed run, its DAG as it is now.
    edited: Document | None = None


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
@click.argument("what", metavar="[TARGET]", required=False, type=SourcePath())
@click.option("--dag", "dag_id", metavar="ID", help="The DAG, if TARGET has several.")
@click.option(
    "--date", callback=_date, help="The logical date; UTC unless it says otherwise.  [default: now]"
)
@click.option(
    "--conf", metavar="JSON", callback=_conf, help="The run's configuration, which overrides params."
)
@click.option("--slots", type=click.IntRange(1), help=f"Tasks at once.  [default: {DEFAULT_SLOTS}]")
@state_option
@click.option(
    "--resume",
    metavar="RUN_ID",
    help="Continue an interrupted run, or run a failed one again from where it failed.",
)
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
@click.option("--no-retries", is_flag=True, help="Let a task fail at its first failed try.")
@click.option(
    "--task",
    "tasks",
    metavar="ID",
    multiple=True,
    help="Run only this task, group or mapped instance (load[2]), on an earlier run's XComs. Repeatable.",
)
@click.option("--downstream", is_flag=True, help="With --task, also run all that follows from those tasks.")
@click.option(
    "--mark-success",
    metavar="REGEX",
    callback=_pattern,
    help="Mark tasks whose whole id matches as successful.",
)
@click.option("--dry-run", is_flag=True, help="Show each task's rendered templates, and execute nothing.")
@click.option("--lineage", metavar="FILE|URL", help="Emit OpenLineage events.")
@plain_format_option
@compile_options
def command(what: str | None, format: str, options: Options, **given: Any) -> int:
    """Run a DAG on this machine, with no Airflow database or server.

    TARGET is a DAG file, a folder or a dag.json.
    """
    flags = _Flags(**given)
    _check_usage(what, flags)
    # So that a CI job's cancellation cleans up as Ctrl-C does.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with Reporter("text", False, sys.stderr).showing_refusals(), contextlib.ExitStack() as stack:
        if flags.resume:
            start = _resumed(what, flags, options, stack)
        else:
            start = _new(what or "", flags, options, stack)
        run, view = start.run, _progress_view(flags)
        try:
            with (
                contextlib.closing(view),
                Scheduler(start.database, start.launcher, start.project, view) as scheduler,
            ):
                if flags.resume:
                    scheduler.reopen(run, start.edited)
                else:
                    scheduler.create(run, start.earlier)
                scheduler.drive()
        except KeyboardInterrupt:
            if run.number and not flags.dry_run:
                say(f"To continue: leoflow run --resume {shlex.quote(run.run_id)}{_state_flag(flags)}")
            raise
        return _report(start.database, run, format, flags)


def _check_usage(what: str | None, flags: _Flags) -> None:
    if flags.downstream and not flags.tasks:
        raise click.UsageError("--downstream needs --task")
    if not flags.resume:
        if what is None:
            raise click.UsageError("give a DAG file, a folder or a dag.json")
        return
    for_new_runs = {
        "--date": flags.date,
        "--conf": flags.conf,
        "--task": flags.tasks,
        "--dry-run": flags.dry_run,
    }
    for flag, value in for_new_runs.items():
        if value:
            raise click.UsageError(f"--resume continues a run as it was, so it can't take {flag}")


def _progress_view(flags: _Flags) -> progress.LiveTable | progress.Lines:
    if sys.stderr.isatty() and not flags.dry_run:
        return progress.LiveTable(say, harmless, unguarded(sys.stderr))
    return progress.Lines(say, quiet=flags.dry_run)


def _state_flag(flags: _Flags) -> str:
    return f" --state {shlex.quote(flags.state)}" if flags.state else ""


def _launcher(kept: RunOptions, flags: _Flags, stack: contextlib.ExitStack) -> Launcher:
    launcher = Launcher(run_options.settings_for(kept, flags.dry_run))
    stack.callback(launcher.close)
    launcher.prestart()
    return launcher


def _open(folder: Path | None, stack: contextlib.ExitStack) -> Database:
    return stack.enter_context(contextlib.closing(Database(folder)))


def _new(what: str, flags: _Flags, options: Options, stack: contextlib.ExitStack) -> _Start:
    kept = run_options.given_options(what, flags, options)
    launcher = _launcher(kept, flags, stack)
    loaded = load_target(what, flags.dag_id, flags.project, options)
    project = project_of(loaded.config, options, artifact_path(what), loaded)
    dag = from_document(loaded.document)
    folder = state_folder(flags.state)
    database = _open(None if flags.dry_run else folder, stack)

    selection = earlier = None
    if flags.tasks:
        selection = selection_of(dag, flags.tasks, flags.downstream)
        stored = _open(folder, stack) if flags.dry_run and folder.exists() else database
        earlier = earlier_run(stored, dag.dag_id, flags.date)
        if earlier is None:
            say(f"There is no earlier run{' for that date' if flags.date else ''} to take XComs from.")
    pattern = flags.mark_success
    if pattern and not any(re.fullmatch(pattern, task_id) for task_id in dag.tasks_by_id):
        say(f"--mark-success matches no task; it must match a whole id, as `{pattern}.*` might.")

    date, conf = flags.date, flags.conf
    if earlier and date is None:
        date = instant(earlier.run.logical_date)
    if earlier and conf is None:
        conf = earlier.run.conf
    run = new_run(loaded.document, loaded.config.root, date, conf or {})
    if date is None and dag.schedule.kind == "assets" and not project.why_airflow2(dag.source):
        # Airflow 3 gives none to a run that assets start.
        run.logical_date = None
    run.selection, run.mark_success, run.options = selection, pattern, kept
    return _Start(run, database, launcher, project, earlier=earlier)


def _resumed(what: str | None, flags: _Flags, options: Options, stack: contextlib.ExitStack) -> _Start:
    database = _open(state_folder(flags.state), stack)
    run = database.find_run(flags.resume, flags.dag_id)
    run.options = run_options.resumed_options(run.options, run_options.given_options(what, flags, options))
    run.mark_success = flags.mark_success or run.mark_success
    if flags.project:
        run.root = os.path.realpath(flags.project)
    options = run_options.compile_options_of(run.options, options)
    launcher = _launcher(run.options, flags, stack)

    loaded = reload_target(database, run, what, flags.project, options)
    config = loaded.config if loaded else config_at(run.root, options, run.document)
    run.root = config.root
    project = project_of(config, options, artifact_path(run.options.target), loaded)
    return _Start(run, database, launcher, project, edited=loaded.document if loaded else None)


def _report(database: Database, run: Run, format: str, flags: _Flags) -> int:
    as_json = format == "json"
    if as_json:
        click.echo(json.dumps(results.result_document(database, run, rendered=flags.dry_run)))
    if not flags.dry_run:
        for line in results.result_lines(database, run, _state_flag(flags)):
            click.echo(harmless(line), err=as_json)
    elif not as_json:
        for line in results.rendered_lines(database, run):
            click.echo(harmless(line))

    if flags.dry_run and any(instance.error for instance in results.own_instances(database, run)):
        return FAILED
    return FINE if run.state == SUCCESS else FAILED
