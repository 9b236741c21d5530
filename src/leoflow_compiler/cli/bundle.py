"""leoflow bundle"""

from __future__ import annotations

import os
import sys
from dataclasses import replace

import click

from leoflow_compiler.cli.boundary import FINE, say
from leoflow_compiler.cli.options import compile_options, paths_argument
from leoflow_compiler.cli.reporting import Reporter, show_progress
from leoflow_compiler.core.diagnostics import Diagnostic, UsageError
from leoflow_compiler.core.paths import shown
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.pipeline.baseline import with_baselines
from leoflow_compiler.pipeline.results import Compilation, has_errors
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Config, Options
from leoflow_compiler.tools.bundle.contents import Bundle
from leoflow_compiler.tools.bundle.folder import refuse_foreign, write_folder
from leoflow_compiler.tools.golden import compare as golden
from leoflow_compiler.tools.golden.orphans import find_orphans
from leoflow_compiler.tools.golden.output import deliver, place_all


@click.command("bundle")
@paths_argument
@click.option(
    "-o", "--output", required=True, metavar="DIR", help="A new or empty folder, or an earlier bundle."
)
@click.option(
    "--include",
    "included",
    multiple=True,
    metavar="PATH",
    type=click.Path(exists=True),
    help="Also take this file or folder, even if git ignores it or it is an env file. Repeatable.",
)
@click.option("--common-providers", is_flag=True, help="Add the most used providers to requirements.txt.")
@compile_options
def command(
    paths: tuple[str, ...], output: str, included: tuple[str, ...], common_providers: bool, options: Options
) -> int:
    """Write a folder that Airflow 3.2 or 3.3 takes as its DAGs folder.

    Each PATH is a DAG file or a folder; the default is the current folder.
    """
    if not output:
        raise click.UsageError("-o needs a folder")
    folder, paths = os.path.realpath(output), paths or (".",)
    refuse_foreign(folder)
    reporter = Reporter("text", False, sys.stdout)
    workspace = click.get_current_context().with_resource(Workspace())
    with reporter.showing_refusals():
        compilation = with_baselines(_only(workspace.compile_profiles(paths, options, show_progress)))
        config = _project_of(compilation)
        findings = _against_golden_files(workspace, compilation, config, paths, options)
        if has_errors([*compilation.diagnostics, *findings]):
            return reporter.finish(compilation, findings, "Nothing was bundled.")
        if not compilation.artifacts:
            raise UsageError("no DAG compiled, so there is nothing to bundle")
        bundle = Bundle(compilation, config, folder, included)
    write_folder(folder, bundle.files(common_providers))
    _report(bundle, compilation, folder)
    return FINE


def _only(by_profile: list[Compilation]) -> Compilation:
    names = [compilation.profile for compilation in by_profile if compilation.profile]
    if len(names) > 1:
        raise UsageError(f"a bundle is for one environment; pick one with --profile: {', '.join(names)}")
    if len(by_profile) > 1:
        raise UsageError("a bundle holds one project, and these paths have several; give the folder of one")
    return by_profile[0]


def _project_of(compilation: Compilation) -> Config:
    configs = {config.root: config for config in compilation.configs.values()}
    if not configs:
        raise UsageError("no DAG file was found, so there is nothing to bundle")
    if len(configs) > 1:
        roots = ", ".join(map(shown, sorted(configs)))
        raise UsageError(f"a bundle holds one project; give the folder of one of these: {roots}")
    (config,) = configs.values()
    if config.target != DEFAULT_TARGET:
        raise UsageError(f"a bundle holds {DEFAULT_TARGET} artifacts; give --target {DEFAULT_TARGET}")
    if config.airflow_version == 2:
        raise UsageError("a bundle runs on Airflow 3, and this project is on 2; `leoflow fix` migrates it")
    return config


def _against_golden_files(
    workspace: Workspace, compilation: Compilation, config: Config, paths: tuple[str, ...], options: Options
) -> list[Diagnostic]:
    """What is deployed must be what was reviewed, if the project keeps its artifacts."""
    placements = place_all(compilation.artifacts, dict.fromkeys(compilation.configs, config), None)
    is_kept = config.output is not None or any(os.path.exists(placement.path) for placement in placements)
    if not is_kept:
        return []
    delivery = deliver(placements, only_compare=True)
    orphans = find_orphans(workspace, compilation, paths, None, replace(options, profile=compilation.profile))
    return [*delivery.diagnostics, *map(golden.stale, delivery.stale), *map(golden.orphaned, orphans)]


def _report(bundle: Bundle, compilation: Compilation, folder: str) -> None:
    for result in compilation.files:
        if result.failed:
            say(f"Left out the DAGs of {shown(result.file)}, whose errors are in the baseline.")
    for path, why in bundle.missed().items():
        say(f"Left out {shown(path)}, since {why}. The DAGs seem to need it; --include takes it.")
    from_source = {dag_id: reasons for dag_id, reasons in sorted(bundle.reasons.items()) if reasons}
    for dag_id, reasons in from_source.items():
        say(f"`{dag_id}` loads from its source: {'; '.join(reasons)}.")
    for name, value in bundle.settings("BUNDLE").items():
        say(f"For plugins and triggers, the Dockerfile sets this; without it, set {name}={value}")
    alone = len(bundle.dags) - len(from_source)
    say(f"Wrote {shown(folder)}: {counted(len(bundle.dags), 'DAG')}, {alone} from the artifact alone.")
