"""The list of subcommands."""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any

import click

from leoflow_compiler.core.version import __version__
from leoflow_shim.core.suggest import did_you_mean

COMMANDS = (
    "init",
    "sync",
    "compile",
    "check",
    "verify",
    "diff",
    "graph",
    "bundle",
    "run",
    "runs",
    "logs",
    "fix",
    "lsp",
    "explain",
    "catalog",
)


class _LazyGroup(click.Group):
    def main(self, *args: Any, **settings: Any) -> Any:
        # The name for machines where `leoflow` is the control plane's CLI.
        if os.path.basename(sys.argv[0]) == "leoflow-compiler":
            settings["prog_name"] = "leoflow-compiler"
        if "compile" in sys.argv and any(word.partition("=")[0] == "--source" for word in sys.argv):
            from leoflow_compiler.cli.parser_hook import command

            return command.main(*args, **settings)
        return super().main(*args, **settings)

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
