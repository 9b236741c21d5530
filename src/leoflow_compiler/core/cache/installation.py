"""Tells one build of leoflow, with the packages beside it, from another."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from functools import cache

from leoflow_compiler.core.cache.states import digest
from leoflow_compiler.core.paths import COMPILING_PACKAGES, PACKAGES_FOLDER
from leoflow_compiler.core.version import __version__

# Folders of ours whose code has no part in a result.
_NO_BEARING = ("__pycache__", "cli", "tools")


@cache
def installation() -> str:
    """The same wherever the same wheel and packages are installed, as in two jobs of one CI."""
    distributions = []
    for entry in sys.path:
        if entry.endswith("-packages") and os.path.isdir(entry):
            distributions += sorted(name for name in os.listdir(entry) if name.endswith("-info"))
    return digest(ascii([__version__, sys.version, _own_files(), distributions]).encode())


def _own_files() -> list[str]:
    """An installed wheel lists the hash of each. A source tree's go by their times."""
    record = os.path.join(PACKAGES_FOLDER, f"leoflow-{__version__}.dist-info", "RECORD")
    if os.path.exists(record):
        with open(record, encoding="utf-8") as file:
            return sorted(line for line in file if line.startswith(COMPILING_PACKAGES) and "sha256=" in line)
    stamps: list[str] = []
    for package in COMPILING_PACKAGES:
        stamps += _stamps(os.path.join(PACKAGES_FOLDER, package))
    return sorted(stamps)


def _stamps(folder: str) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                status = entry.stat()
                yield f"{entry.name} {status.st_mtime_ns} {status.st_size}"
            elif entry.name not in _NO_BEARING:
                yield from _stamps(entry.path)
