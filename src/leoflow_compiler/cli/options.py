"""Options that several commands share."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeAlias

import click

from leoflow_artifact import archives
from leoflow_compiler.cli.boundary import say
from leoflow_compiler.core.schema import load_schema
from leoflow_compiler.project.config.model import DEFAULT_TARGET, SANDBOX_MODES, Options
from leoflow_compiler.targets.registry import TARGETS
from leoflow_compiler.tools.report.formats import FORMATS

Handler: TypeAlias = Callable[..., int]
_ON_THE_WHOLE_MODEL = ("diff", "fix", "graph", "run", "verify")


class SourcePath(click.Path):
    """An existing file or folder, or a file in a zip archive."""

    def __init__(self) -> None:
        super().__init__(exists=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if archives.holder_of(value) and archives.isfile(value):
            return value
        return super().convert(value, param, ctx)


paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", type=SourcePath())
strict_option = click.option("--strict", is_flag=True, help="Fail on warnings too.")
format_option = click.option(
    "--format", type=click.Choice(FORMATS), default="text", show_default=True, help="How to report problems."
)
state_option = click.option(
    "--state",
    metavar="DIR",
    type=click.Path(file_okay=False),
    help="Where runs are kept.  [default: .leoflow in the project that holds the current folder]",
)
plain_format_option = click.option(
    "--format", type=click.Choice(["text", "json"]), default="text", show_default=True, help="How to report."
)


def _pins(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, ...]]:
    matches = [re.fullmatch(r"(env|variables|config(?=\.[^=]+\.))\.([^=]+)=(.*)", pin, re.S) for pin in given]
    if not all(matches):
        raise click.BadParameter("write env.NAME=TEXT, variables.KEY=TEXT or config.SECTION.KEY=TEXT")
    return [match.groups() for match in matches if match]


_COMPILE_OPTIONS = (
    click.option(
        "--feature",
        "features",
        multiple=True,
        type=click.Choice(load_schema("leoflow")["properties"]["features"]["items"]["enum"]),
        help="Allow a construct that the runtime must offer. Repeatable.",
    ),
    click.option("--ignore", multiple=True, metavar="RULE", help="Don't report this rule. Repeatable."),
    click.option(
        "--import-root",
        "import_roots",
        multiple=True,
        metavar="DIR",
        type=click.Path(exists=True, file_okay=False),
        help="Also look here for the project's modules. Repeatable.",
    ),
    click.option(
        "--pin",
        "pins",
        multiple=True,
        metavar="KIND.NAME=TEXT",
        callback=_pins,
        help="A value that a DAG's shape depends on, as under `compile`: env.STAGE=prod. Repeatable.",
    ),
    click.option("--profile", metavar="NAME", help="Use only this one of the `profiles` of leoflow.yaml."),
    click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False),
        help="Use this in place of the nearest leoflow.yaml; its folder is the project root.",
    ),
    click.option(
        "--target",
        type=click.Choice(list(TARGETS)),
        help=f"The artifact's format.  [default: `target` of leoflow.yaml, else {DEFAULT_TARGET}]",
    ),
    click.option(
        "--sandbox",
        type=click.Choice(SANDBOX_MODES),
        help="Whether the kernel confines the project's code while it compiles. `require` refuses to go on "
        "without.  [default: LEOFLOW_SANDBOX, else auto]",
    ),
    click.option(
        "--allow-path",
        "allow_paths",
        multiple=True,
        metavar="PATH",
        type=click.Path(),
        help="Let the project use this path outside its checkout. Repeatable.",
    ),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the cache of results."),
)


def compile_options(handler: Handler) -> Handler:
    """The options of every command that compiles. All that are fields of Options arrive as `options`."""

    @functools.wraps(handler)
    def gather(**given: Any) -> int:
        options = Options(
            **{spec.name: given.pop(spec.name) for spec in fields(Options) if spec.name in given}
        )
        name = click.get_current_context().command.name
        if options.target not in (None, DEFAULT_TARGET) and name in _ON_THE_WHOLE_MODEL:
            say(
                f"`leoflow {name}` works on {DEFAULT_TARGET} whatever the target; `leoflow check` follows it."
            )
        return handler(options=options, **given)

    command: Handler = gather
    for option in reversed(_COMPILE_OPTIONS):
        command = option(command)
    return command
