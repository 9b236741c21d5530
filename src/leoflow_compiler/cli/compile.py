"""leoflow compile"""

from __future__ import annotations

import sys
from collections.abc import Container
from dataclasses import replace

import click

from leoflow_artifact import archives
from leoflow_compiler.check.rules.no_dag import RULE as NO_DAG
from leoflow_compiler.cli.boundary import say
from leoflow_compiler.cli.options import compile_options, format_option, paths_argument, strict_option
from leoflow_compiler.cli.reporting import Reporter, show_progress
from leoflow_compiler.cli.sync import sync_first, sync_option
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.paths import shown
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.pipeline.baseline import with_baselines
from leoflow_compiler.pipeline.profiles import as_one_profile, merged
from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.golden.output import (
    STANDARD_OUTPUT,
    Placement,
    deliver,
    place_all,
    select,
    takes_one_dag,
)


@click.command("compile")
@paths_argument
@click.option(
    "-o",
    "--output",
    metavar="DIR|FILE.json|-",
    help="Write DIR/<dag_id>/dag.json; a file or standard output takes one DAG.  "
    "[default: `output` of leoflow.yaml, else build]",
)
@click.option("--dag", "dag_id", metavar="ID", help="Write only this DAG.")
@click.option(
    "--check",
    "only_compare",
    is_flag=True,
    help="Write nothing; fail if an artifact is stale, missing or orphaned.",
)
@click.option(
    "--prune",
    is_flag=True,
    help="Remove artifacts whose source is gone or no longer defines them, unless a DAG file has errors.",
)
@click.option(
    "--staged",
    is_flag=True,
    help="For a hook: compile only what git tracks, and fail until the artifacts are staged.",
)
@click.option("--image", help="Record the container image that runs the tasks.")
@click.option("--dag-version", help="Record a version for the DAGs, such as a commit.")
@sync_option
@strict_option
@format_option
@compile_options
def command(
    paths: tuple[str, ...],
    output: str | None,
    dag_id: str | None,
    only_compare: bool,
    prune: bool,
    staged: bool,
    sync: bool,
    strict: bool,
    format: str,
    options: Options,
) -> int:
    """Compile DAG files to dag.json.

    Each PATH is a DAG file or a folder; the default is the current folder.
    """
    _refuse_conflicts(output, only_compare, prune, staged)
    reporter = Reporter(format, strict, sys.stderr if output == STANDARD_OUTPUT else sys.stdout)
    paths = paths or (".",)
    workspace = click.get_current_context().with_resource(Workspace())
    if sync:
        sync_first(workspace, paths, options)
    with reporter.showing_refusals():
        # A machine format on standard error must be alone there.
        progress = show_progress if format == "text" or reporter.stream is sys.stdout else None
        tracked_files = _tracked_files() if staged else None
        by_profile = workspace.compile_profiles(paths, options, progress, only=tracked_files)
        if takes_one_dag(output):
            by_profile = [as_one_profile(by_profile, dag_id)]
        compilation = merged(by_profile)
        if len(paths) == 1 and archives.isfile(paths[0]) and compilation.files_without_dag:
            compilation = _failed_for_lack_of_dag(compilation)
        artifacts = select(compilation, output, dag_id)
        # Whoever asks for one DAG or file must be told why it has no artifact.
        if not (dag_id or takes_one_dag(output) or any(map(archives.isfile, paths))):
            compilation = with_baselines(compilation)
    if output == STANDARD_OUTPUT:
        # As bytes, since an artifact is UTF-8 in every locale.
        sys.stdout.buffer.writelines(artifact.text.encode() for artifact in artifacts)
        sys.stdout.flush()
        return reporter.finish(compilation)
    if takes_one_dag(output):
        placements = place_all(artifacts, compilation.configs, output)
    else:
        placements = _in_folders(by_profile, output, dag_id)
    delivery = deliver(placements, only_compare)
    for path in delivery.written:
        say(f"Wrote {shown(path)}")
    findings = delivery.diagnostics
    if only_compare or prune or staged:
        from leoflow_compiler.tools.golden import compare as golden

        findings += map(golden.stale, delivery.stale)
        if (only_compare or prune) and not takes_one_dag(output):
            findings += _settle_orphans(workspace, by_profile, paths, output, options, dag_id, prune)
        if staged and not only_compare:
            findings += golden.unstaged(placements)
    written = "" if only_compare else f"{len(delivery.written)} written, "
    return reporter.finish(compilation, findings, f"{written}{len(delivery.unchanged)} up to date.")


def _refuse_conflicts(output: str | None, only_compare: bool, prune: bool, staged: bool) -> None:
    if output == "":
        raise click.UsageError("-o needs a folder, a .json file or -")
    if only_compare and output == STANDARD_OUTPUT:
        raise click.UsageError("--check compares files, so it can't be used with -o -")
    if only_compare and prune:
        raise click.UsageError("--check changes nothing, so it can't be used with --prune")
    if (prune or staged) and takes_one_dag(output):
        raise click.UsageError(f"--{'prune' if prune else 'staged'} needs an output folder")


def _in_folders(by_profile: list[Compilation], output: str | None, dag_id: str | None) -> list[Placement]:
    placements = []
    for compilation in by_profile:
        artifacts = [artifact for artifact in compilation.artifacts if dag_id in (None, artifact.dag_id)]
        placements += place_all(artifacts, compilation.configs, output)
    return placements


def _settle_orphans(
    workspace: Workspace,
    by_profile: list[Compilation],
    paths: tuple[str, ...],
    output: str | None,
    options: Options,
    dag_id: str | None,
    prune: bool,
) -> list[Diagnostic]:
    """Remove them if `prune`, else report them."""
    from leoflow_compiler.tools.golden import compare as golden
    from leoflow_compiler.tools.golden.orphans import find_orphans, find_strays, remove, whole_projects

    compilation = merged(by_profile)
    orphans = []
    for one in by_profile:
        orphans += find_orphans(workspace, one, paths, output, replace(options, profile=one.profile))
    if options.profile is None:
        orphans += find_strays(compilation, paths, output)
    orphans = [orphan for orphan in dict.fromkeys(orphans) if dag_id in (None, orphan.dag_id)]
    if not prune:
        return [golden.orphaned(orphan) for orphan in orphans]
    if not orphans:
        return []
    # What a file with errors defines is unknown, and it may be any of these under a new name.
    whole = merged(
        [whole_projects(workspace, one, paths, replace(options, profile=one.profile)) for one in by_profile]
    )
    unknown = [result.file for result in whole.files if result.failed] + list(whole.unreadable_folders)
    if unknown:
        count = counted(len(orphans), "artifact")
        say(f"Kept {count} that --prune would remove, since {shown(unknown[0])} doesn't compile.")
        return []
    unnamed = [result for result in whole.files if result.file not in compilation.configs]
    moved = {dag.dag_id for result in unnamed for dag in result.dags}
    for orphan in orphans:
        if orphan.dag_id not in moved:
            remove(orphan)
            say(f"Removed {shown(orphan.path)}")
    return []


def _tracked_files() -> Container[str]:
    from leoflow_compiler.core.git_index import tracked

    return tracked()


def _failed_for_lack_of_dag(compilation: Compilation) -> Compilation:
    (result,) = compilation.files
    help = (
        "in a .py file, use `with DAG(...)`, assign the DAG to a top-level name, or call the `@dag` function"
    )
    error = NO_DAG.at(Span(result.file), "this file defines no DAG", help)
    return replace(compilation, files=(result.adding([error]),))
