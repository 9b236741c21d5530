"""Which distributions go into a project's catalog, out of wheels or an installed environment."""

from __future__ import annotations

import email
import importlib.metadata
import os
import re
import subprocess
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from leoflow_compiler.catalog.packages import AIRFLOW_ITSELF
from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.tools.catalog_builder.distributions import (
    ENTRY_POINT_GROUP,
    Distribution,
    from_environment,
    from_wheel,
)


def select(
    wheels: Sequence[Path], python: str | None, named: Iterable[str], shipped: Catalog
) -> list[Distribution]:
    """Those that are named, and those that extend Airflow and that the shipped catalog lacks at that version.

    A wheel that is given by itself counts as named. Wheels win over the environment.
    """
    wanted: set[str] = {canonicalize_name(name) for name in named}
    found: dict[str, Distribution] = {}
    for path in wheels:
        for each in map(_read, _wheels_in(path)):
            if each.name in found and found[each.name].version != each.version:
                versions = f"{found[each.name].version} and {each.version}"
                raise UsageError(f"there are wheels of {each.name} {versions}; give only one")
            found[each.name] = each
            if not path.is_dir():
                wanted.add(each.name)
    if python:
        found = {each.name: each for each in _installed(python, wanted, shipped)} | found
    if missing := sorted(wanted - found.keys() - AIRFLOW_ITSELF):
        raise UsageError(f"{missing[0]} is neither among the wheels nor installed for --python")
    return [
        each
        for name, each in sorted(found.items())
        if name not in AIRFLOW_ITSELF
        if name in wanted or _is_new(name, each.version, each.requirements, bool(each.provider_info), shipped)
    ]


def _is_new(name: str, version: str, requirements: Iterable[str], registered: bool, shipped: Catalog) -> bool:
    if name in shipped.packages:
        return version != shipped.packages[name].version
    # Libraries that merely offer an Airflow extra are large, and seldom hold operators.
    needed = (re.split(r"[^\w.-]", text)[0] for text in requirements if "extra" not in text.partition(";")[2])
    return registered or any(canonicalize_name(each).startswith("apache-airflow") for each in needed)


def _wheels_in(path: Path) -> list[Path]:
    wheels = sorted(path.glob("*.whl")) if path.is_dir() else [path]
    if not wheels:
        raise UsageError(f"there are no wheels in {path}")
    return wheels


def _read(wheel: Path) -> Distribution:
    try:
        return from_wheel(wheel)
    except (zipfile.BadZipFile, KeyError, UnicodeDecodeError):
        raise UsageError(f"{wheel} is not a wheel") from None


def _installed(python: str, wanted: set[str], shipped: Catalog) -> Iterator[Distribution]:
    folders = _search_path(python)
    seen = set(AIRFLOW_ITSELF)
    for each in importlib.metadata.distributions(path=[str(folder) for folder in folders]):
        # A broken installation may have no metadata.
        headers = email.message_from_string(each.read_text("METADATA") or each.read_text("PKG-INFO") or "")
        name = canonicalize_name(headers.get("Name", ""))
        if not name or name in seen:
            continue
        seen.add(name)
        registered = ENTRY_POINT_GROUP in each.entry_points.groups
        if name in wanted or _is_new(name, each.version, each.requires or (), registered, shipped):
            yield from from_environment(folders, [name])


def _search_path(python: str) -> list[Path]:
    command = [python, "-c", "import sys; print('', *sys.path, sep='\\n')"]
    try:
        finished = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError as error:
        raise UsageError(f"--python: {python} can't be run ({error.strerror})") from None
    folders = [Path(line) for line in os.fsdecode(finished.stdout).splitlines() if os.path.isabs(line)]
    if finished.returncode or not folders:
        raise UsageError(f"--python: {python} is not a working Python")
    return folders
