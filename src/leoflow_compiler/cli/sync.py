"""leoflow sync"""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence

import click

from leoflow_compiler.cli.boundary import FAILED, FINE, say
from leoflow_compiler.cli.options import paths_argument
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Config, Options
from leoflow_compiler.project.discover.files import discover

sync_option = click.option(
    "--sync", is_flag=True, help="First fetch what is missing, as `leoflow sync` does."
)


@click.command("sync")
@paths_argument
@click.option("--build", is_flag=True, help="Build packages that have no wheel, which runs their code.")
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False),
    help="Use this in place of the nearest leoflow.yaml; its folder is the project root.",
)
def command(paths: tuple[str, ...], build: bool, config: str | None) -> int:
    """Fetch what compiling needs, at the versions that the project pins.

    That is the packages under `real_imports`, the catalog of the project's providers, and leoflow's own
    libraries for the project's Python. No DAG file is loaded.
    """
    from leoflow_compiler.tools.sync.steps import Sync

    failures = []
    fetched_any = False
    with Reporter("text", False, sys.stdout).showing_refusals():
        for project in _projects(Workspace(), paths or (".",), Options(config=config)):
            sync = Sync(project, say, may_build=build)
            failures += sync.everything()
            fetched_any |= sync.fetched_any
    say_failures("error", failures)
    if failures:
        return FAILED
    say("Synced." if fetched_any else "Nothing to fetch.")
    return FINE


def sync_first(workspace: Workspace, paths: Sequence[str], options: Options) -> None:
    """Compiling goes on after a failure, and reports what it then lacks, as it does any mistake."""
    from leoflow_compiler.tools.sync.steps import Sync

    with contextlib.suppress(UsageError):
        for project in _projects(workspace, paths, options):
            say_failures("warning", Sync(project, say).everything())


def say_failures(severity: str, failures: Sequence[str]) -> None:
    for failure in failures:
        for line in f"{severity}: {failure}".split("\n"):
            say(line)


def _projects(workspace: Workspace, paths: Sequence[str], options: Options) -> list[Config]:
    projects = workspace.projects(options)
    given = [projects.config_of(path, path) for path in paths if os.path.isdir(path)]
    # Without a leoflow.yaml or a DAG file, a folder may be any Python project.
    configs = [config for config in given if config.file]
    configs += discover(list(paths), projects).files.values()
    return list({config.root: config for config in configs}.values())
