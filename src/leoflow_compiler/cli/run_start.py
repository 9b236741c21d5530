"""Gets a new or a resumed run ready, and drives it."""

from __future__ import annotations

import contextlib
import datetime as dt
import os
import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from leoflow_artifact.document import from_document
from leoflow_compiler.cli import run_options
from leoflow_compiler.cli.boundary import say
from leoflow_compiler.cli.run_options import Flags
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


class Start(NamedTuple):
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


def drive(start: Start, flags: Flags, *, as_json: bool) -> int:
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
        return report_dry_run(start.database, start.run, as_json)
    return report(start.database, scheduler, runs, as_json, _state_flag(flags))


def _add_runs(scheduler: Scheduler, start: Start, flags: Flags) -> list[Run]:
    if start.run.batch:
        return scheduler.reopen_range(start.run, start.edited)
    if start.make and flags.date and flags.until:
        return scheduler.create_range(flags.date, flags.until, start.make)
    if flags.resume:
        scheduler.reopen(start.run, start.edited)
    else:
        scheduler.create(start.run, start.earlier)
    return [start.run]


def _progress_view(flags: Flags) -> progress.LiveTable | progress.Lines:
    if sys.stderr.isatty() and not (flags.dry_run or flags.stream):
        return progress.LiveTable(say, harmless, unguarded(sys.stderr))
    return progress.Lines(say, quiet=flags.dry_run, stream=flags.stream)


def _state_flag(flags: Flags) -> str:
    return f" --state {shlex.quote(flags.state)}" if flags.state else ""


def _open(folder: Path | None, stack: contextlib.ExitStack) -> Database:
    return stack.enter_context(contextlib.closing(Database(folder)))


def new(
    what: str,
    flags: Flags,
    options: Options,
    kept: RunOptions,
    launcher: Launcher,
    stack: contextlib.ExitStack,
) -> Start:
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
    return Start(run, database, launcher, project, earlier=earlier, make=make)


def resumed(
    what: str | None, flags: Flags, options: Options, given: RunOptions, stack: contextlib.ExitStack
) -> Start:
    database = _open(state_folder(flags.state), stack)
    run = database.find_run(flags.resume, flags.dag_id)
    run.options = run_options.resumed_options(run.options, given)
    run.mark_success = flags.mark_success or run.mark_success
    if flags.project:
        run.root = os.path.realpath(flags.project)
    options = run_options.compile_options_of(run.options, options)
    launcher = run_options.start_launcher(run.options, flags, stack)

    loaded = reload_target(database, run, what, flags.project, options)
    config = loaded.config if loaded else config_at(run.root, options, run.document)
    run.root = config.root
    project = project_of(config, options, artifact_path(run.options.target), loaded)
    return Start(run, database, launcher, project, edited=loaded.document if loaded else None)
