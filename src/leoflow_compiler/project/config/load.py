"""From a leoflow.yaml to a Config, or to all of its mistakes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.schema import followed, load_schema
from leoflow_compiler.project.config.call_pins import in_utc
from leoflow_compiler.project.config.located_yaml import KeyPath, LocatedYaml
from leoflow_compiler.project.config.model import Config, ConfigCheck, mistake, refusal
from leoflow_compiler.project.config.resolved import lay_over
from leoflow_compiler.project.config.validate import schema_mistakes


def load_config(
    file: str, resolved: str | None = None, checks: Iterable[ConfigCheck] = (), text: str | None = None
) -> Config:
    """`file` is absolute, with the symbolic links in its folder resolved. `text` is its unsaved content."""
    if os.path.exists(file) and not os.path.isfile(file):
        raise refusal(mistake(Span(file), "this is not a regular file", "put a YAML file in its place"))
    document = LocatedYaml(file, verbatim=_is_pin, text=text)
    if resolved is not None:
        keys = {spec.name for spec in fields(Config)} & load_schema("leoflow")["properties"].keys()
        lay_over(document, resolved, {*keys, "dbt", "dbt_groups"})
    settings = _without_blanks({} if document.value is None else document.value, load_schema("leoflow"))
    if mistakes := [*document.mistakes, *schema_mistakes(document, settings)]:
        raise refusal(*mistakes)
    used = {spec.name: settings[spec.name] for spec in fields(Config) if spec.name in settings}
    config = Config(os.path.dirname(file), file, document.value_spans, **used)
    for check in (*checks, _broken_references, _invalid_clocks):
        mistakes += check(config)
    if mistakes:
        raise refusal(*mistakes)
    return config


def _is_pin(path: KeyPath) -> bool:
    """A pin stands for a variable's text, so `1.10`, `007` and `yes` stay as they are."""
    if path[:1] == ("profiles",):
        path = ("compile", *path[2:])
    return len(path) == 3 and path[0] == "compile" and path[1] != "calls"


def _without_blanks(value: Any, schema: dict[str, Any]) -> Any:
    """A known key with nothing after it, as when its entries are commented out, counts as absent."""
    if not isinstance(value, dict):
        return value
    each = schema.get("additionalProperties")
    if isinstance(each, dict) and "$ref" in each:
        # A profile with nothing after it is still a profile.
        section = followed(each, "leoflow")
        return {key: _without_blanks({} if item is None else item, section) for key, item in value.items()}
    known = schema.get("properties", {})
    return {
        key: _without_blanks(item, known.get(key, {}))
        for key, item in value.items()
        if item is not None or key not in known
    }


def referenced_paths(config: Config) -> list[str]:
    """Those that must exist."""
    files = [file for _, file in _named_files(config)]
    folders = [*config.import_roots, *config.packages.values(), *config.paths.values(), *config.rules]
    return [os.path.join(config.root, path) for path in (*files, *folders)]


def _named_files(config: Config) -> Iterator[tuple[KeyPath, str]]:
    """Those under `compile` and the profiles, each after its place."""
    for place, settings in config.compile_sections().items():
        for key in ("variables_file", "env_file"):
            if key in settings:
                yield (*place, key), settings[key]
        for call, file in settings.get("call_files", {}).items():
            yield (*place, "call_files", call), file


def _invalid_clocks(config: Config) -> Iterator[Diagnostic]:
    for place, settings in config.compile_sections().items():
        if "clock" not in settings:
            continue
        try:
            in_utc(settings["clock"])
        except (ValueError, OverflowError):
            message = f"`{settings['clock']}` is not a date or a time"
            yield mistake(config.span_of(*place, "clock"), message, "write it as in 2025-01-01T00:00:00Z")


def _broken_references(config: Config) -> Iterator[Diagnostic]:
    folders: list[tuple[KeyPath, str]] = [
        *((("import_roots", index), folder) for index, folder in enumerate(config.import_roots)),
        *((("rules", index), folder) for index, folder in enumerate(config.rules)),
        *((("packages", name), folder) for name, folder in config.packages.items()),
        *((("paths", deployed), folder) for deployed, folder in config.paths.items()),
    ]
    help = "give a path relative to the folder of leoflow.yaml"
    for path, folder in folders:
        # `paths` may also map a single file.
        if not (os.path.exists if path[0] == "paths" else os.path.isdir)(os.path.join(config.root, folder)):
            yield mistake(config.span_of(*path), f"there is no folder `{folder}`", help)
    for path, file in _named_files(config):
        if not os.path.isfile(os.path.join(config.root, file)):
            yield mistake(config.span_of(*path), f"there is no file `{file}`", help)
