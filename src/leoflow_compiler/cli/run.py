"""leoflow run"""

from __future__ import annotations

import contextlib
import datetime as dt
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
from leoflow_compiler.cli import run_options, run_values
from leoflow_compiler.cli.boundary import say
from leoflow_compiler.cli.options import SourcePath, compile_options, plain_format_option, state_option
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.cli.run_options import DEFAULT_SLOTS, KeptFlags
from leoflow_compiler.cli.run_report import report, report_dry_run
from leoflow_compiler.cli.run_resume import reload_target
from leoflow_compiler.cli.run_target import artifact_path, config_at, load_target, project_of, state_folder
from leoflow_compiler.cli.run_tasks import earlier_run, missing_variables, selection_of
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.report.streams import unguarded
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import Document, Run, RunOptions
from leoflow_runner.core.settings import ProjectSettings
from leoflow_runner.engines.dates import has_dates
from leoflow_runner.engines.launcher import Launcher
from leoflow_runner.scheduler.batch import RunMaker
from leoflow_runner.scheduler.creation import EarlierRun, requested_run
from leoflow_runner.scheduler.scheduler import Scheduler
from leoflow_runner.views import progress


@dataclass(frozen=True)
class _Flags(KeptFlags):
    """The command's own options, by the names that click gives them."""

    dag_id: str | None
    date: dt.datetime | None
    until: dt.datetime | None
    conf: dict[str, Any] | None
    state: str | None
    resume: str | None
    project: str | None
    tasks: tuple[str, ...]
    downstream: bool
    mark_success: str | None
    dry_run: bool
    pdb: bool
    stream: bool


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
    # With `--until`, makes the run for each date.
    make: RunMaker | None = None


@click.command("run")
@click.argument("what", metavar="[TARGET]", required=False, type=SourcePath())
@click.option("--dag", "dag_id", metavar="ID", help="The DAG, if TARGET has several.")
@click.option(
    "--date", callback=run_values.date, help="The logical date; UTC unless it says otherwise.  [default: now]"
)
@click.option(
    "--until",
    metavar="DATE",
    callback=run_values.last_date,
    help="Run each scheduled date from --date to this one.",
)
@click.option(
    "--conf",
    metavar="JSON",
    callback=run_values.conf,
    help="The run's configuration, which overrides params.",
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
    callback=run_values.pattern,
    help="Mark tasks whose whole id matches as successful.",
)
@click.option("--follow-assets", is_flag=True, help="Also run the DAGs that this run's assets start.")
@click.option("--pdb", is_flag=True, help="Open the debugger where a task fails.")
@click.option("--stream", is_flag=True, help="Show the tasks' output as it comes.")
@click.option("--dry-run", is_flag=True, help="Show each task's rendered templates, and execute nothing.")
@click.option("--lineage", metavar="FILE|URL", help="Emit OpenLineage events.")
@plain_format_option
@compile_options
def command(what: str | None, format: str, options: Options, **given: Any) -> int:
    """Run a DAG on this machine, with no Airflow database or server.

    TARGET is a DAG file, a folder or a dag.json. Its tasks really run, outside the sandbox.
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
        runs, view = [start.run], _progress_view(flags)
        try:
            with (
                contextlib.closing(view),
                Scheduler(start.database, start.launcher, start.project, view) as scheduler,
            ):
                runs = _add_runs(scheduler, start, flags)
                scheduler.drive()
        except KeyboardInterrupt:
            if runs[0].number and not flags.dry_run:
                say(f"To continue: leoflow run --resume {shlex.quote(runs[0].run_id)}{_state_flag(flags)}")
            raise
        if flags.dry_run:
            return report_dry_run(start.database, start.run, format == "json")
        return report(start.database, scheduler, runs, format == "json", _state_flag(flags))


def _add_runs(scheduler: Scheduler, start: _Start, flags: _Flags) -> list[Run]:
    if start.run.batch:
        return scheduler.reopen_range(start.run, start.edited)
    if start.make and flags.date and flags.until:
        return scheduler.create_range(flags.date, flags.until, start.make)
    if flags.resume:
        scheduler.reopen(start.run, start.edited)
    else:
        scheduler.create(start.run, start.earlier)
    return [start.run]


def _check_usage(what: str | None, flags: _Flags) -> None:
    if flags.downstream and not flags.tasks:
        raise click.UsageError("--downstream needs --task")
    if flags.pdb and not run_options.has_terminal():
        raise click.UsageError("--pdb needs a terminal")
    if not flags.resume:
        if what is None:
            raise click.UsageError("give a DAG file, a folder or a dag.json")
        if flags.until and not (flags.date and flags.date <= flags.until):
            raise click.UsageError("--until needs a --date that isn't after it")
        if flags.until and flags.dry_run:
            raise click.UsageError("--dry-run shows one date, so it can't take --until")
        return
    for_new_runs = {
        "--date": flags.date,
        "--until": flags.until,
        "--conf": flags.conf,
        "--task": flags.tasks,
        "--dry-run": flags.dry_run,
    }
    for flag, value in for_new_runs.items():
        if value:
            raise click.UsageError(f"--resume continues a run as it was, so it can't take {flag}")


def _progress_view(flags: _Flags) -> progress.LiveTable | progress.Lines:
    if sys.stderr.isatty() and not (flags.dry_run or flags.stream):
        return progress.LiveTable(say, harmless, unguarded(sys.stderr))
    return progress.Lines(say, quiet=flags.dry_run, stream=flags.stream)


def _state_flag(flags: _Flags) -> str:
    return f" --state {shlex.quote(flags.state)}" if flags.state else ""


def _launcher(kept: RunOptions, flags: _Flags, stack: contextlib.ExitStack) -> Launcher:
    launcher = Launcher(run_options.settings_for(kept, flags.dry_run, flags.pdb))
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

    if flags.until and not has_dates(dag.schedule):
        raise UsageError(f"`{dag.dag_id}` has no schedule by time, so --until finds no dates")
    selection = selection_of(dag, flags.tasks, flags.downstream) if flags.tasks else None
    stored = _open(folder, stack) if selection and flags.dry_run and folder.exists() else database
    pattern = flags.mark_success
    if pattern and not any(re.fullmatch(pattern, task_id) for task_id in dag.tasks_by_id):
        say(f"--mark-success matches no task; it must match a whole id, as `{pattern}.*` might.")

    def make(date: dt.datetime | None) -> tuple[Run, EarlierRun | None]:
        earlier = earlier_run(stored, dag.dag_id, date) if selection else None
        run = requested_run(loaded.document, project, date, flags.conf, earlier)
        run.selection, run.mark_success, run.options = selection, pattern, kept
        return run, earlier

    run, earlier = make(flags.date)
    if earlier and (warning := missing_variables(earlier.run.options, kept, launcher.settings.environment)):
        say(warning)
    if selection and earlier is None and not flags.until:
        say(f"There is no earlier run{' for that date' if flags.date else ''} to take XComs from.")
    return _Start(run, database, launcher, project, earlier=earlier, make=make)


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
