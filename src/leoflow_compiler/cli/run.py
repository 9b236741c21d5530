"""leoflow run"""

from __future__ import annotations

import contextlib
import datetime as dt
import json
import os
import re
import signal
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag, Schedule
from leoflow_compiler.cli.boundary import FAILED, FINE, say
from leoflow_compiler.cli.options import SourcePath, compile_options, plain_format_option, state_option
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.cli.run_target import RunTarget, config_at, load_target, project_of, state_folder
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.env_file import read_env_file
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.report.streams import unguarded
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import SUCCESS, Document, Run, instant
from leoflow_runner.core.settings import Settings
from leoflow_runner.engines.launcher import Launcher
from leoflow_runner.scheduler.creation import EarlierRun, new_run
from leoflow_runner.scheduler.scheduler import Scheduler
from leoflow_runner.views import progress, results
from leoflow_shim.core.suggest import did_you_mean


@dataclass(frozen=True)
class _Flags:
    """The command's own options, by the names that click gives them."""

    dag_id: str | None
    date: dt.datetime | None
    conf: dict[str, Any] | None
    slots: int
    state: str | None
    resume: str | None
    python: str | None
    project: str | None
    env_files: tuple[str, ...]
    no_native: bool
    task: str | None
    mark_success: str | None
    dry_run: bool
    lineage: str | None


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
@click.option("--slots", type=click.IntRange(1), default=8, show_default=True, help="Tasks at once.")
@state_option
@click.option("--resume", metavar="RUN_ID", help="Continue an interrupted run.")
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
        launcher = stack.enter_context(contextlib.closing(Launcher(_settings(flags))))
        launcher.prestart()
        loaded = load_target(what, flags.dag_id, flags.project, options) if what else None
        folder = state_folder(flags.state)
        database = stack.enter_context(contextlib.closing(Database(None if flags.dry_run else folder)))

        earlier = None
        if loaded and not flags.resume:
            if flags.task:
                earlier = _last_run(folder, loaded, stack)
            run = _new_run(loaded, earlier, flags)
        else:
            run = _run_to_resume(database, loaded, flags)

        config = loaded.config if loaded else config_at(run.root, options, run.document)
        project = project_of(config, options, what if what and what.endswith(".json") else None, loaded)
        view = _progress_view(flags)
        try:
            with contextlib.closing(view), Scheduler(database, launcher, project, view) as scheduler:
                if flags.resume:
                    scheduler.reopen(run)
                else:
                    scheduler.create(run, earlier)
                scheduler.drive()
        except KeyboardInterrupt:
            if run.number and not flags.dry_run:
                profile = f" --profile {options.profile}" if options.profile else ""
                say(f"To continue: leoflow run --resume {run.run_id}{_state_flag(flags)}{profile}")
            raise
        return _report(database, run, format, flags)


def _check_usage(what: str | None, flags: _Flags) -> None:
    if not flags.resume:
        if what is None:
            raise click.UsageError("give a DAG file, a folder or a dag.json")
        return
    for_new_runs = {
        "--date": flags.date,
        "--conf": flags.conf,
        "--task": flags.task,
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
    return f" --state {flags.state}" if flags.state else ""


def _settings(flags: _Flags) -> Settings:
    environment = dict(os.environ)
    for file in flags.env_files:
        environment |= read_env_file(file)
    lineage, python = flags.lineage, flags.python
    if lineage and not lineage.startswith(("http://", "https://")):
        lineage = os.path.abspath(lineage)
        # The provider only logs a file that it can't write.
        open(lineage, "a").close()
    return Settings(
        environment,
        flags.slots,
        python=os.path.abspath(python) if python and os.sep in python else python,
        native_host=None if flags.no_native else "leoflow_compiler.cli.native_host",
        dry_run=flags.dry_run,
        lineage=None if flags.dry_run else lineage,
    )


def _last_run(folder: Path, loaded: RunTarget, stack: contextlib.ExitStack) -> EarlierRun | None:
    if not folder.exists():
        return None
    database = stack.enter_context(contextlib.closing(Database(folder)))
    for run in database.runs(loaded.document["dag_id"]):
        return EarlierRun(database, run)
    return None


def _new_run(loaded: RunTarget, earlier: EarlierRun | None, flags: _Flags) -> Run:
    ids = [task["task_id"] for task in loaded.document["tasks"]]
    if flags.task is not None and flags.task not in ids:
        help = did_you_mean(flags.task, ids, "`leoflow graph` shows them")
        raise UsageError(f"the DAG has no task `{flags.task}`; {help}")
    pattern = flags.mark_success
    if pattern and not any(re.fullmatch(pattern, task_id) for task_id in ids):
        say(f"--mark-success matches no task; it must match a whole id, as `{pattern}.*` might.")
    if flags.task and not earlier:
        say("There is no earlier run, so the task will find no XComs.")

    date, conf = flags.date, flags.conf
    if earlier and date is None:
        date = instant(earlier.run.logical_date)
    if earlier and conf is None:
        conf = earlier.run.conf
    run = new_run(loaded.document, loaded.config.root, date, conf or {})
    if date is None and loaded.document["schedule"]["kind"] == "assets" and not loaded.runs_as_airflow2:
        # Airflow 3 gives none to a run that assets start.
        run.logical_date = None
    run.only_task = flags.task
    run.mark_success = pattern
    return run


def _resumable_part(document: Document) -> Dag:
    """A run goes on with edited function bodies and other packages, and may date from an older format."""
    dag = from_document(document).without_fingerprints()
    schedule = dag.schedule
    if schedule.partitioned:
        schedule = Schedule("custom", timetable=schedule.timetable)
    return replace(
        dag,
        schedule=schedule,
        migrated_from=None,
        dependencies=(),
        pinned_requirements=(),
        dag_dependencies=(),
        deadlines=(),
    )


def _run_to_resume(database: Database, loaded: RunTarget | None, flags: _Flags) -> Run:
    run = database.find_run(flags.resume, loaded.document["dag_id"] if loaded else flags.dag_id)
    if loaded and _resumable_part(loaded.document) != _resumable_part(run.document):
        raise UsageError(f"`{run.dag_id}` has changed since that run began; start a new run")
    if loaded:
        run.root = loaded.config.root
    elif flags.project:
        run.root = os.path.realpath(flags.project)
    run.mark_success = flags.mark_success or run.mark_success
    return run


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
