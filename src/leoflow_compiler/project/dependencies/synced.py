"""Where `leoflow sync` keeps what it fetches, and how other commands find it.

Folders are named by what is in them, and not by a project's path, so checkouts and revisions share them.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.core.cache.states import digest
from leoflow_compiler.core.version import __version__
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.dependencies.indexes import Indexes
from leoflow_compiler.project.dependencies.python_version import RUNNING, other_python

SYNC_HELP = "run `leoflow sync`"


def libraries_shelf(config: Config, python: str, wanted: Iterable[Requirement], indexes: Indexes) -> str:
    """It holds a folder of installed packages for each set of versions that these were fetched at."""
    names = sorted(f"{each.name} {sorted(each.extras)} {each.url}" for each in wanted)
    return _folder(config, "libraries", [python, *names, *_addresses(indexes)])


def synced_libraries(shelf: str, pins: Sequence[Requirement], python: str) -> str | None:
    """The newest folder that meets the pins, so a change to other packages' pins needs no new fetch."""
    if not os.path.isdir(shelf):
        return None
    folders = [entry.path for entry in os.scandir(shelf) if not entry.name.startswith(".")]
    for folder in sorted(folders, key=os.path.getmtime, reverse=True):
        infos = [
            name.removesuffix(".dist-info") for name in os.listdir(folder) if name.endswith(".dist-info")
        ]
        versions = [info.partition("-")[::2] for info in infos]
        if not any(unmet_pin(name, version, pins, python) for name, version in versions):
            return folder
    return None


def unmet_pin(name: str, version: str, pins: Iterable[Requirement], python: str) -> Requirement | None:
    name = canonicalize_name(name)
    for pin in pins:
        if (
            pin.name == name
            and applies(pin, python)
            and not pin.specifier.contains(version, prereleases=True)
        ):
            return pin
    return None


def applies(requirement: Requirement, python: str) -> bool:
    environment = {"python_version": python, "python_full_version": f"{python}.99", "extra": ""}
    return requirement.marker is None or requirement.marker.evaluate(environment)


def synced_catalog_folder(config: Config, providers: Iterable[Requirement], indexes: Indexes) -> str:
    return _folder(config, "catalogs", [__version__, *sorted(map(str, providers)), *_addresses(indexes)])


def environment_folder(config: Config, python: str) -> str:
    """Of the virtual environment in which workers run under another Python than leoflow's."""
    return _folder(config, "pythons", [python, *own_requirements()])


def own_requirements() -> list[str]:
    import importlib.metadata

    texts = importlib.metadata.requires("leoflow") or ()
    return [text for text in texts if "extra ==" not in text and Requirement(text).name != "uv"]


def worker_python(config: Config) -> tuple[str, str | None]:
    """The version that loads the project's files, and its executable unless it is the running one."""
    if version := other_python(config):
        executable = os.path.join(environment_folder(config, version), "bin", "python")
        if os.path.exists(executable):
            return version, executable
    return RUNNING, None


def _addresses(indexes: Indexes) -> list[str]:
    """A folder of wheels has another path in each checkout."""
    addresses = [*(index.url for index in indexes.listed), *indexes.links]
    return [address for address in addresses if "://" in address]


def _folder(config: Config, kind: str, parts: list[str]) -> str:
    return os.path.join(config.synced, kind, digest("\n".join(parts).encode()))
