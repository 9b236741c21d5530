"""A project's own catalog, and the pins of the project that the catalog in use doesn't meet."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement

from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.catalog.storage import FORMAT, INDEX, digest, package_files
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import shown
from leoflow_compiler.project.config.model import Config, mistake, refusal
from leoflow_compiler.project.dependencies.connectors import PROVIDER_PREFIX
from leoflow_compiler.project.dependencies.declared import declared_by, read_stated
from leoflow_compiler.project.dependencies.synced import synced_catalog_folder

DEFAULT_FOLDER = "leoflow-catalog"
# Projects with no catalog of their own share what has been parsed.
_SHIPPED = Catalog()
_PROVIDER_PREFIXES = (PROVIDER_PREFIX, "airflow-provider")


def catalog_folder(config: Config) -> Path:
    """Where it is or would be."""
    return Path(config.root, config.catalog or DEFAULT_FOLDER)


def synced_catalog(config: Config) -> tuple[Path, list[str]] | None:
    """Where `leoflow sync` puts the project's catalog, and the providers in it. None if it has no need to."""
    if config.catalog or catalog_folder(config).exists():
        return None
    declared = declared_by(read_stated(config, _SHIPPED), config, _SHIPPED)
    names = set(other_versions(declared.pins, _SHIPPED))
    for each in (*declared.requirements, *declared.others):
        # An unpinned one may be misspelt, and its catalog would depend on the day.
        is_pinned = any(pin.name == each.name for pin in declared.pins)
        if each.name.startswith(_PROVIDER_PREFIXES) and each.name not in _SHIPPED.packages and is_pinned:
            names.add(each.name)
    if not names:
        return None
    pins = [pin for pin in declared.pins if pin.name in names]
    return Path(synced_catalog_folder(config, pins, declared.indexes)), sorted(names)


def _folder_in_use(config: Config) -> Path:
    if os.path.isdir(os.path.join(config.synced, "catalogs")):
        synced = synced_catalog(config)
        if synced and synced[0].exists():
            return synced[0]
    return catalog_folder(config)


def catalog_files(config: Config) -> set[str]:
    """The paths of the files that make up the project's catalog, if it has one."""
    index = _folder_in_use(config) / INDEX
    if not index.is_file():
        return set()
    names = [INDEX, *package_files(json.loads(index.read_bytes()))]
    return {os.path.normpath(index.parent / name) for name in names}


def open_catalog(config: Config) -> Catalog:
    """The shipped catalog under the project's, if it has one. Raises UsageError if that can't be trusted."""
    folder = _folder_in_use(config)
    if not os.path.exists(folder):
        if config.catalog is None:
            return _SHIPPED
        help = "write it with `leoflow catalog build`, or remove this key"
        raise refusal(mistake(config.span_of("catalog"), f"there is no folder `{config.catalog}`", help))
    if damage := damage_to(folder):
        command = "catalog build" if folder == catalog_folder(config) else "sync"
        raise UsageError(
            f"the catalog in {shown(str(folder))} can't be used: {damage}; "
            f"write it again with `leoflow {command}`"
        )
    return Catalog(folder)


def other_versions(requirements: Iterable[Requirement], catalog: Catalog) -> dict[str, str]:
    """For each package whose specifier excludes the catalog's version, words that say so."""
    return {
        each.name: f"the project pins {each.name}{each.specifier}, and the catalog holds {held.version}; "
        "`leoflow catalog build` would settle it"
        for each in requirements
        if (held := catalog.packages.get(each.name))
        and not each.specifier.contains(held.version, prereleases=True)
    }


def damage_to(folder: Path) -> str | None:
    """Entries are parsed only when a DAG needs them, too late to blame the catalog, so check it whole."""
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if not isinstance(index, dict) or index.get("format") != FORMAT:
            return "it has a format that this version of leoflow doesn't read"
        contents = [(folder / name).read_bytes() for name in package_files(index)]
    except OSError as error:
        return f"{Path(error.filename).name} can't be read ({error.strerror})"
    except ValueError:
        return f"{INDEX} isn't JSON"
    return None if index.get("digest") == digest(index, contents) else "its files have been changed"
