"""The project's modules as the analysis sees them, whether or not loading the DAG file ran them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from leoflow_compiler.loading.code.outline import ImportedName
from leoflow_compiler.loading.code.pieces import FedFile, Source


class Project(Protocol):
    def source_at(self, path: str) -> Source | None:
        """None for a file that isn't the project's, can't be parsed or may hold secrets."""

    def namespace_at(self, path: str) -> Mapping[str, Any] | None:
        """The module's globals, if loading ran it."""

    def places_of(self, name: str) -> list[str]:
        """Where the module is, less `.py`. A namespace package may be in several places."""

    def is_package(self, place: str) -> bool: ...

    def loaded_paths(self) -> list[str]:
        """The files of the modules that loading ran."""

    def import_roots(self) -> Sequence[str]: ...


class Files(Protocol):
    """The project's files other than its modules, and what they keep secret."""

    def public_text(self, text: str, sensitive: bool) -> str:
        """An expression without secrets or the checkout's path."""

    def absolute_paths_in(self, text: str) -> list[str]: ...

    def paths_for(self, name: str, folders: Iterable[str]) -> list[str]: ...

    def paths_ending(self, ending: str, folders: Iterable[str]) -> Iterable[str]: ...

    def is_folder(self, path: str) -> bool: ...

    def exists(self, path: str) -> bool: ...

    def names_in(self, folder: str) -> Collection[str]: ...

    def files_under(self, folder: str) -> list[str]:
        """At any depth. For a file, itself."""

    def is_dbt_project(self, folder: str) -> bool: ...

    def dbt_folders(self) -> list[str]: ...

    def plugin_macros_in(self, text: str) -> list[tuple[str, str]]:
        """Each that a template uses: its plugin's file, and its name."""

    def file_at(self, path: str) -> FedFile | None: ...

    def excerpt(self, path: str, part: str, text: str) -> FedFile: ...


class Module(NamedTuple):
    # None for a namespace package.
    source: Source | None
    # Its file less `.py`, or its folder.
    place: str


def module_at(place: str, project: Project) -> Module | None:
    for path in (os.path.join(place, "__init__.py"), f"{place}.py"):
        if source := project.source_at(path):
            return Module(source, place)
    if project.is_package(place):
        return Module(None, place)
    return None


def imported_modules(found: ImportedName, importer: Source, project: Project) -> list[Module]:
    if found.level:
        climbed = os.path.join(importer.path, *[".."] * found.level, *found.module.split("."))
        places = [os.path.normpath(climbed)]
    else:
        places = project.places_of(found.module)
    modules = [module_at(place, project) for place in places]
    return [module for module in modules if module]


def modules_run_by(found: ImportedName, importer: Source, project: Project) -> list[Module]:
    """`from a.b import c` runs `a` and `a.b`, and `a.b.c` if that is a module."""
    parts = found.module.split(".")
    if found.name not in (None, "*"):
        parts.append(str(found.name))
    modules = []
    for count in range(1, len(parts) + 1):
        outer = found._replace(module=".".join(parts[:count]))
        modules += imported_modules(outer, importer, project)
    return modules
