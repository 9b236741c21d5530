"""What a file's result depends on besides what loading it touched, as (access, path) pairs."""

from __future__ import annotations

import os
from collections.abc import Iterator

from leoflow_artifact import archives
from leoflow_compiler.loading.job import conventional_roots
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.config.pins import pin_files
from leoflow_compiler.project.dependencies.declared import Declared
from leoflow_compiler.project.dependencies.python_version import files_naming_python
from leoflow_compiler.project.own_catalog import catalog_folder, synced_catalog


def of_project(config: Config, declared: Declared) -> Iterator[tuple[str, str]]:
    yield from declared.inputs
    for file in (*files_naming_python(config), *pin_files(config).values()):
        yield "read", file
    for path in (*config.import_roots, *config.packages.values(), *config.paths.values()):
        yield "resolve", os.path.join(config.root, path)
    # Installing or upgrading a package renames an entry there.
    for folder in config.search_path:
        yield "list", folder
    if synced := synced_catalog(config):
        yield "stat", str(synced[0])
    catalog = catalog_folder(config)
    yield "stat", str(catalog)
    if catalog.is_dir():
        yield from (("read", str(file)) for file in catalog.iterdir())


def of_place(file: str, config: Config) -> Iterator[tuple[str, str]]:
    yield "read", archives.on_disk(file)
    for folder in conventional_roots(file, config):
        yield "stat", folder
