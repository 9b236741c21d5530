"""What a worker reads once for all the files of a project, and the sandbox that their code gets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import is_within
from leoflow_compiler.loading.sandbox.kernel import Confinement, why_unavailable
from leoflow_compiler.loading.sandbox.readable import Readable
from leoflow_compiler.pipeline import inputs
from leoflow_compiler.pipeline.in_bounds import (
    opened,
    refuse_files_out_of_bounds,
    refuse_settings_out_of_bounds,
)
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.dependencies.declared import Declared, read_declarations
from leoflow_compiler.project.own_catalog import catalog_folder, open_catalog


class OpenProject(NamedTuple):
    catalog: Catalog
    declared: Declared
    # What every file's result depends on.
    inputs: list[tuple[str, str]]
    readable: Readable
    # Why the kernel won't confine its code, unless the user chose that.
    unconfined: str | None


def open_project(config: Config, homes: Sequence[str] = ()) -> OpenProject:
    """Raises UsageError for a path out of bounds, and if a sandbox that is required can't be had."""
    unconfined = None if config.sandbox == "off" else why_unavailable()
    if unconfined and config.sandbox == "require":
        raise UsageError(f"the sandbox is required, and {unconfined}")
    bounds = Bounds(config)
    refuse_settings_out_of_bounds(config)
    refuse_files_out_of_bounds([str(catalog_folder(config))], bounds.holds, config)
    catalog = open_catalog(config)
    declared = read_declarations(config, catalog, homes)
    packages = [*config.search_path, *(one.folder for one in declared.real_imports)]
    if declared.synced_libraries:
        packages.append(declared.synced_libraries)
    if catalog.project_folder:
        packages.append(str(catalog.project_folder))
    readable = Readable(bounds, packages)
    shared = list(inputs.of_project(config, declared))
    own = [path for path in opened(shared) if not is_within(path, config.synced)]
    refuse_files_out_of_bounds(own, readable.holds, config)
    return OpenProject(catalog, declared, shared, readable, unconfined)


def confinement_to(readable: Readable) -> Confinement:
    return Confinement(readable.paths(), listable=readable.folders_around_git())
