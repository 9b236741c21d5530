"""The list of subcommands."""

from __future__ import annotations

import importlib

import click

from leoflow_compiler.suggest import did_you_mean
from leoflow_compiler.version import __version__

COMMANDS = (
    "init",
    "compile",
    "check",
    "verify",
    "diff",
    "graph",
    "run",
    "runs",
    "logs",
    "fix",
    "explain",
    "catalog",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            hint = did_you_mean(cmd_name, COMMANDS, f"the commands are {', '.join(COMMANDS)}")
            ctx.fail(f"there is no command `{cmd_name}`; {hint}")
        command: click.Command = importlib.import_module(f"{__package__}.{cmd_name}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="leoflow %(version)s")
def leoflow() -> None:
    """Compile Apache Airflow DAG files to dag.json, with no Airflow installed."""
