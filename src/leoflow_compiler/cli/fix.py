"""leoflow fix"""

from __future__ import annotations

import gc
import os
import sys

import click

from leoflow_compiler.cli.boundary import FAILED, FINE, say
from leoflow_compiler.cli.options import compile_options, paths_argument
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.paths import shown
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.pipeline.results import has_errors
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.fix import files
from leoflow_compiler.tools.fix.leftovers import in_old_text
from leoflow_compiler.tools.fix.run import Rewrite, fix_paths
from leoflow_compiler.tools.report.terminal import harmless


@click.command("fix")
@paths_argument
@click.option("--diff", is_flag=True, help="Print the changes as a unified diff, and write nothing.")
@click.option("--check", is_flag=True, help="Write nothing, and fail if anything would change.")
@click.option(
    "--keep-defaults/--no-keep-defaults",
    default=None,
    help="Write out Airflow 2's schedule, catchup and data intervals. On under `airflow_version: 2`.",
)
@compile_options
def command(
    paths: tuple[str, ...], diff: bool, check: bool, keep_defaults: bool | None, options: Options
) -> int:
    """Rewrite Airflow 2 spellings as those of Airflow 3, and list what is left to do by hand.

    Each PATH is a DAG file or a folder; the default is the current folder. The project's modules that these
    load are rewritten too. A change is made only if it is right on every path, and every DAG is
    built as before.
    """
    # The trees of a whole project stay in use to the end, so collections would find nothing.
    gc.set_threshold(500_000)
    with Reporter("text", False, sys.stderr).showing_refusals():
        rewrites, left, leaves_airflow_2, profiles = fix_paths(paths or ["."], options, keep_defaults)
    if len(profiles) > 1:
        say(f"The rewrites are tested with the profile {profiles[0]}; --profile picks another.")
    writes = not (diff or check)
    if writes and (stale := [rewrite for rewrite in rewrites if not files.is_current(rewrite)]):
        say(f"error: {shown(stale[0].path)} changed in the meantime, so nothing was written; run this again")
        return FAILED
    for rewrite in rewrites:
        if diff:
            _show_diff(rewrite)
            continue
        if writes:
            files.write(rewrite)
        click.echo(harmless(f"{'Rewrote' if writes else 'Would rewrite'} {shown(rewrite.path)}"))
    sys.stdout.flush()
    _list(left, {} if writes else {rewrite.path: rewrite for rewrite in rewrites}, to_stderr=diff)
    if leaves_airflow_2:
        say("The result needs Airflow 3, although leoflow.yaml says `airflow_version: 2`. Remove that line.")
    count = counted(len(rewrites), "file")
    say(f"{'Rewrote' if writes else 'Would rewrite'} {count}; {len(left)} left to do by hand.")
    return FAILED if has_errors(left) or (check and rewrites) else FINE


def _show_diff(rewrite: Rewrite) -> None:
    patch = files.unified_diff(rewrite)
    sys.stdout.buffer.write(patch.text)
    if not patch.applies:
        name = shown(rewrite.path)
        say(f"The diff of {name} masks a secret or spells out control characters, so `patch` can't apply it.")


def _list(left: list[Diagnostic], unwritten: dict[str, Rewrite], to_stderr: bool) -> None:
    for found in left:
        if rewrite := unwritten.get(os.path.realpath(found.file)):
            found = in_old_text(found, rewrite.old, rewrite.new)
        place = f"{shown(found.file)}:{found.line}:{found.column}"
        verdict = "not rewritten, as it doesn't compile: " if found.severity == "error" else ""
        click.echo(harmless(f"{place}: {verdict}{found.rule}: {found.message}"), err=to_stderr)
        click.echo(harmless(f"  help: {found.help}"), err=to_stderr)
