"""leoflow check"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from leoflow_compiler.cli.boundary import say
from leoflow_compiler.cli.options import compile_options, format_option, paths_argument, strict_option
from leoflow_compiler.cli.reporting import Reporter, show_progress
from leoflow_compiler.cli.sync import sync_first, sync_option
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import shown
from leoflow_compiler.pipeline.affected import only_affected
from leoflow_compiler.pipeline.baseline import update_baselines, with_baselines
from leoflow_compiler.pipeline.deleted import deleted_paths
from leoflow_compiler.pipeline.profiles import merged
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options


@click.command("check")
@paths_argument
@click.option(
    "--affected",
    is_flag=True,
    help="The PATHs are changed files: report on each DAG under the current folder that is or uses one.",
)
@click.option("--statistics", is_flag=True, help="Count the findings by rule, and group the errors by cause.")
@click.option("--update-baseline", is_flag=True, help="Accept the present findings, in the `baseline:` file.")
@click.option("--watch", is_flag=True, help="Check again whenever a file changes, until Ctrl-C.")
@sync_option
@strict_option
@format_option
@compile_options
def command(
    paths: tuple[str, ...],
    affected: bool,
    statistics: bool,
    update_baseline: bool,
    watch: bool,
    sync: bool,
    strict: bool,
    format: str,
    options: Options,
) -> int:
    """Report the problems of DAG files, and write no artifact.

    Each PATH is a DAG file or a folder; the default is the current folder.
    """
    if statistics and format not in ("text", "json"):
        raise click.UsageError("--statistics goes with --format text or json")
    if affected and update_baseline:
        raise click.UsageError("--update-baseline can't be used with --affected")
    if options.profile is not None and update_baseline:
        raise click.UsageError("the baseline serves all profiles, so --update-baseline can't take --profile")
    if watch and (affected or update_baseline):
        raise click.UsageError("--watch can't be used with --affected or --update-baseline")
    reporter = Reporter(format, strict, sys.stdout, statistics)
    searched = paths if paths and not affected else (".",)
    with reporter.showing_refusals(), Workspace() as workspace:
        if sync:
            sync_first(workspace, searched, options)
        if watch:
            _watch(workspace, searched, options, reporter)
        compilation = merged(workspace.compile_profiles(searched, options, show_progress, thorough=True))
        if update_baseline:
            projects = workspace.projects(options)
            given = [projects.config_of(path, path) for path in searched if os.path.isdir(path)]
            for file in update_baselines(compilation, searched, given):
                say(f"Wrote {shown(file)}")
        compilation = with_baselines(compilation)
    if affected:
        compilation = only_affected(compilation, [*paths, *deleted_paths()])
    return reporter.finish(compilation)


def _watch(workspace: Workspace, paths: Sequence[str], options: Options, reporter: Reporter) -> NoReturn:
    from leoflow_compiler.tools.watch import Watcher

    watcher = Watcher(paths)
    while True:
        try:
            with reporter.showing_refusals():
                compilation = merged(workspace.compile_profiles(paths, options, show_progress, thorough=True))
                watcher.follow(compilation)
                reporter.finish(with_baselines(compilation))
        except UsageError as error:
            watcher.follow_refusal([found.file for found in error.diagnostics])
            say(f"error: {error}")
        sys.stdout.flush()
        say("Watching for changes; Ctrl-C stops.")
        first, *others = watcher.wait()
        say("")
        say(f"Changed: {shown(first)}" + (f" and {len(others)} more" if others else ""))
