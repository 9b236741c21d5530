"""The `leoflow` command. Each subcommand is a module here with a `command`, imported only when it runs."""

from __future__ import annotations

import importlib
import sys
from typing import NoReturn

import click

from leoflow_compiler.cli.boundary import exit_status_of
from leoflow_compiler.version import __version__

COMMANDS = ("compile", "check")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="leoflow %(version)s")
def leoflow() -> None:
    """Compile Apache Airflow DAG files to dag.json, with no Airflow installed."""


def main() -> NoReturn:
    sys.exit(exit_status_of(lambda: leoflow.main(prog_name="leoflow", standalone_mode=False)))
