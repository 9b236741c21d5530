"""The options that a run keeps, and the settings that follow from them."""

from __future__ import annotations

import contextlib
import datetime as dt
import os
import sys
from dataclasses import dataclass, fields, replace
from typing import Any
from urllib.parse import urlsplit

from leoflow_compiler.cli.boundary import say
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.env_file import read_env_file
from leoflow_compiler.project.config.model import Options
from leoflow_runner.core.records import RunOptions
from leoflow_runner.core.settings import Settings
from leoflow_runner.engines.launcher import Launcher

DEFAULT_SLOTS = 8
NATIVE_HOST = "leoflow_compiler.cli.native_host"
LOOKED_UP = ("AIRFLOW_VAR_", "AIRFLOW_CONN_")
_URL_SCHEMES = ("http://", "https://")


@dataclass(frozen=True)
class KeptFlags:
    """As they were given, by the names that click gives them."""

    env_files: tuple[str, ...]
    python: str | None
    slots: int | None
    no_native: bool
    no_retries: bool
    follow_assets: bool
    lineage: str | None


@dataclass(frozen=True)
class Flags(KeptFlags):
    """The command's own options, by the names that click gives them."""

    dag_id: str | None
    date: dt.datetime | None
    until: dt.datetime | None
    conf: dict[str, Any] | None
    state: str | None
    resume: str | None
    project: str | None
    tasks: tuple[str, ...]
    downstream: bool
    mark_success: str | None
    dry_run: bool
    pdb: bool
    stream: bool


def given_options(target: str | None, flags: KeptFlags, compiling: Options) -> RunOptions:
    python, lineage = flags.python, flags.lineage
    if python and os.sep in python:
        python = os.path.abspath(python)
    if lineage and not lineage.startswith(_URL_SCHEMES):
        lineage = os.path.abspath(lineage)
    return RunOptions(
        target=target and os.path.abspath(target),
        env_files=[os.path.abspath(file) for file in flags.env_files],
        python=python,
        slots=flags.slots,
        no_native=flags.no_native,
        no_retries=flags.no_retries,
        follow_assets=flags.follow_assets,
        lineage=lineage,
        features=list(compiling.features),
        ignore=list(compiling.ignore),
        import_roots=[os.path.abspath(folder) for folder in compiling.import_roots],
        config=compiling.config and os.path.abspath(compiling.config),
        profile=compiling.profile,
        pin_names=_pin_names(compiling),
    )


def _pin_names(compiling: Options) -> list[str]:
    return [f"{kind}.{name}" for kind, name, _ in compiling.pins]


def resumed_options(stored: RunOptions, given: RunOptions) -> RunOptions:
    """An option that is given again replaces the stored one."""
    changes = {}
    for spec in fields(RunOptions):
        if value := getattr(given, spec.name):
            changes[spec.name] = value
    merged = replace(stored, **changes)
    merged.pin_names = sorted({*stored.pin_names, *given.pin_names})
    for file in merged.env_files:
        if not os.path.exists(file):
            raise UsageError(f"that run had the env file {file}, which is gone; give another with --env-file")
    return merged


def refuse_missing_pins(kept: RunOptions, given: Options) -> None:
    """Pins are values, so they aren't stored and must be given again."""
    missing = sorted(set(kept.pin_names) - set(_pin_names(given)))
    if missing:
        flags = " ".join(f"--pin {name}=..." for name in missing)
        raise UsageError(f"that run had pins, whose values aren't kept; give them again: {flags}")


def compile_options_of(kept: RunOptions, given: Options) -> Options:
    return replace(
        given,
        profile=kept.profile,
        features=kept.features,
        ignore=kept.ignore,
        import_roots=kept.import_roots,
        config=kept.config,
    )


def has_terminal() -> bool:
    """Whether a debugger could be used."""
    return os.isatty(0) and sys.stderr.isatty()


def start_launcher(kept: RunOptions, flags: Flags, stack: contextlib.ExitStack) -> Launcher:
    launcher = Launcher(settings_for(kept, flags.dry_run, flags.pdb))
    stack.callback(launcher.close)
    launcher.prestart()
    return launcher


def settings_for(kept: RunOptions, dry_run: bool, pdb: bool) -> Settings:
    """This also notes in `kept` which variables the run has, and refuses if one that it had is gone."""
    from_files: dict[str, str] = {}
    for file in kept.env_files:
        held = read_env_file(file)
        from_files |= held.values
        for line in held.skipped_lines:
            say(f"warning: {file}:{line}: this line isn't of the form NAME=value, and was skipped")
    environment = {**os.environ, **from_files}
    missing = [name for name in kept.variable_names if name not in environment]
    if missing:
        raise UsageError(
            f"that run had {', '.join(missing)}, and its tasks might now fall back on a default; "
            "set each again, in the environment or with --env-file"
        )
    looked_up = [name for name in environment if name.startswith(LOOKED_UP)]
    kept.variable_names = sorted({*kept.variable_names, *from_files, *looked_up})

    lineage = None if dry_run else kept.lineage
    if lineage and not lineage.startswith(_URL_SCHEMES):
        # The provider only logs a file that it can't write.
        open(lineage, "a").close()
    elif lineage:
        kept.lineage = _without_credentials(lineage)
    return Settings(
        environment,
        kept.slots or DEFAULT_SLOTS,
        python=kept.python,
        native_host=None if kept.no_native else NATIVE_HOST,
        dry_run=dry_run,
        terminal=has_terminal(),
        pdb=pdb,
        lineage=lineage,
    )


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
