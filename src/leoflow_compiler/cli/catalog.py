"""leoflow catalog"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.cli.boundary import FAILED, FINE, say
from leoflow_compiler.cli.options import plain_format_option
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import shown
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Config, Options
from leoflow_compiler.project.dependencies.declared import declared_by, read_stated
from leoflow_compiler.project.own_catalog import catalog_folder, open_catalog, other_versions
from leoflow_compiler.tools import catalog_browser as browse
from leoflow_compiler.tools.report.terminal import harmless

_config_option = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False),
    help="Use this in place of the nearest leoflow.yaml; its folder is the project root.",
)
_DEFERRAL = {"switch": "if `deferrable` is true", "always": "always"}


@click.group("catalog")
def command() -> None:
    """Look up operators, or write the project's own catalog."""


@command.command("search")
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
@plain_format_option
@_config_option
def search(words: tuple[str, ...], format: str, config: str | None) -> int:
    """List the operators with every WORD in their path, package or connection types."""
    catalog = _catalog(config, format)
    found = [browse.summarize(entry) for entry in browse.search(catalog, words)]
    if not found:
        return _missed(browse.explain_miss(catalog, " ".join(words)), format)
    if format == "json":
        click.echo(json.dumps({"operators": found}))
    else:
        click.echo("\n".join(harmless(str(each["import"])) for each in found))
    return FINE


@command.command("show")
@click.argument("name", metavar="CLASS")
@plain_format_option
@_config_option
def show(name: str, format: str, config: str | None) -> int:
    """Describe an operator. CLASS is its name or its dotted path."""
    catalog = _catalog(config, format)
    found = [browse.describe(catalog, entry) for entry in browse.find(catalog, name)]
    if not found:
        return _missed(browse.explain_miss(catalog, name), format)
    if format == "json":
        click.echo(json.dumps({"operators": found}))
    else:
        click.echo("\n\n".join("\n".join(map(harmless, _lines(each))) for each in found))
    return FINE


@command.command("build")
@click.argument("wheels", nargs=-1, metavar="[WHEEL]...", type=click.Path(exists=True, path_type=Path))
@click.option("--python", metavar="EXE", help="Read the packages that are installed for this Python.")
@click.option(
    "--package", "named", multiple=True, metavar="NAME", help="Take this one in any case. Repeatable."
)
@_config_option
def build(wheels: tuple[Path, ...], python: str | None, named: tuple[str, ...], config: str | None) -> int:
    """Write the project's catalog, for its versions of providers and its other operator packages.

    Each WHEEL is a wheel or a folder of them. Source is read and never imported.
    """
    from leoflow_compiler.tools.catalog_builder import build_catalog
    from leoflow_compiler.tools.catalog_builder.selection import select

    if not wheels and not python:
        raise UsageError("give wheels, or the Python of an environment with `--python EXE`")
    with Reporter("text", False, sys.stdout).showing_refusals():
        project, shipped = _project(config), Catalog()
        folder = catalog_folder(project)
        chosen = select(wheels, python, named, shipped)
        for each in [each for each in chosen if not each.modules()]:
            say(f"warning: {each.name} lists no Python source, as in an editable install; give its wheel")
            chosen.remove(each)
        if chosen or folder.exists() or project.catalog:
            for problem in build_catalog(chosen, folder, fallback=shipped):
                say(f"warning: {problem}")
            for each in chosen:
                click.echo(harmless(f"{each.name} {each.version}"))
            say(f"Wrote the catalog to {shown(str(folder))}. Commit that folder.")
        else:
            say("Found no package that the shipped catalog lacks, so nothing was written.")
        catalog = open_catalog(project)
        for name in other_versions(
            declared_by(read_stated(project, catalog), project, catalog).pins, catalog
        ):
            held = catalog.packages[name].version
            say(f"warning: the project's pin of {name} excludes the catalog's {held}")
    return FINE


def _project(config: str | None) -> Config:
    return Workspace().projects(Options(config=config)).config_of(".", ".")


def _catalog(config: str | None, format: str) -> Catalog:
    with Reporter(format, False, sys.stdout).showing_refusals():
        return open_catalog(_project(config))


def _missed(miss: browse.Miss, format: str) -> int:
    if format == "json":
        click.echo(json.dumps({"operators": [], **vars(miss)}))
    else:
        say(f"error: {miss.message}")
        say(f"help: {miss.help}")
    return FAILED


def _lines(described: dict[str, Any]) -> Iterator[str]:
    facts = {
        "Kind": described["kind"],
        "Provider": f"{described['provider'] or 'Airflow'} {described['version']}",
        "Connector": _connector(described),
        "Defers": _DEFERRAL.get(described["defers"]),
        "Templated fields": ", ".join(described["templated_fields"]) or "none",
        "Template files": ", ".join(described["template_extensions"]),
    }
    yield from (described["import"], "")
    yield from (f"{label + ':':18}{text}" for label, text in facts.items() if text)
    yield from ("", "Arguments:")
    for argument in described["arguments"]:
        yield f"  {argument['name']}" + (
            " (required)" if argument["required"] else f" = {argument['default']}"
        )
    base = "BaseSensorOperator" if described["kind"] == "sensor" else "BaseOperator"
    yield "  and any other keyword" if described["takes_any_keyword"] else f"  and those of {base}"


def _connector(described: dict[str, Any]) -> str:
    if described["preinstalled"]:
        return "none needed; it comes with Airflow"
    if described["connector"] is None:
        return f"none; list {described['provider']} under `dependencies:`"
    return str(described["connector"])
