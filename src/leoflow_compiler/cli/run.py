"""leoflow run"""

from __future__ import annotations

import contextlib
import signal
import sys
from typing import Any

import click

from leoflow_compiler.cli import run_options, run_values
from leoflow_compiler.cli.options import SourcePath, compile_options, plain_format_option, state_option
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.cli.run_options import DEFAULT_SLOTS, Flags
from leoflow_compiler.project.config.model import Options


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
    flags = Flags(**given)
    _check_usage(what, flags)
    # So that a CI job's cancellation cleans up as Ctrl-C does.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with Reporter("text", False, sys.stderr).showing_refusals(), contextlib.ExitStack() as stack:
        kept = run_options.given_options(what, flags, options)
        launcher = None if flags.resume else run_options.start_launcher(kept, flags, stack)
        # Only now, so that the tasks' host loads while this does.
        from leoflow_compiler.cli import run_start

        if launcher:
            start = run_start.new(what or "", flags, options, kept, launcher, stack)
        else:
            start = run_start.resumed(what, flags, options, kept, stack)
        return run_start.drive(start, flags, as_json=format == "json")


def _check_usage(what: str | None, flags: Flags) -> None:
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
