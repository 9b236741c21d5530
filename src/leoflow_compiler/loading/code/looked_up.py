"""Finds the files and modules that a task may look up when it runs, from the names in all that it reaches.

One function may hold a folder and another the file's name, so this works on a task's mentions together.
"""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from leoflow_compiler.loading.code.mentions import (
    UNKNOWN,
    Mentions,
    modules_run_in,
    paths_in,
    runs_dbt,
    with_unknowns,
)
from leoflow_compiler.loading.code.modules import Files, Project
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.files import within

_DOTTED_NAME = re.compile(r"[A-Za-z_]\w*([.:][A-Za-z_]\w*)+")
# What comes before the project's own part of a path: an unknown folder, or the usual home of Airflow.
_OUTER_PART = re.compile(r"^(/(.*/)?airflow/|[*/]*/|(\.\./)+)")


class Given(NamedTuple):
    """What a task's arguments mention."""

    texts: tuple[str, ...] = ()
    # The template files whose text the artifact holds, from the project's root.
    inlined: tuple[str, ...] = ()
    with_files: bool = True


class _Reading(NamedTuple):
    """What the texts of one mention run."""

    modules_run: tuple[str, ...]
    with_macros: tuple[str, ...]
    runs_dbt: bool


class LookedUp:
    """One for each load."""

    def __init__(self, project: Project, files: Files) -> None:
        self._project, self._files = project, files
        self._loaded = [session.file, *project.loaded_paths()]
        # Every task may reach one table with an entry for each, so each mention is read only once.
        self._reading_of = cache(self._read)
        self._found_near = cache(self._find_near)
        self._found_inside = cache(self._find_inside)
        self._modules_named = cache(self._name_modules)

    def files(self, mentions: Sequence[Mentions], known: Collection[str]) -> list[str]:
        """A folder counts as a whole, unless the task only picks named files from it, such as the `known`."""
        found = [path for one in mentions for path in self._found_near(one)]
        folders = list(dict.fromkeys(filter(self._is_data_folder, found)))
        for folder in folders:
            for one in mentions:
                for path in self._found_inside(folder, one):
                    found.append(path)
                    if path not in folders and self._is_data_folder(path):
                        folders.append(path)
        is_listed = any(one.lists_a_folder for one in mentions)
        paths = [path for path in found if not self._files.is_folder(path)]
        picked = {*paths, *known, *folders}
        for folder in folders:
            if is_listed or not any(path.startswith(folder + os.sep) for path in picked):
                paths += self._files.files_under(folder)
        for one in mentions:
            if one.lists_a_folder and not folders:
                paths += self._files.paths_ending("", [one.folder])
        for folder in self._dbt_projects(mentions, folders):
            paths += self._files.files_under(folder)
        return paths

    def _find_near(self, one: Mentions) -> list[str]:
        found: list[str] = []
        for name, is_surely_path in _names_in(one):
            found += self._in_usual_places(name, one.folder, is_surely_path)
        return list(dict.fromkeys(found))

    def _find_inside(self, folder: str, one: Mentions) -> list[str]:
        found: list[str] = []
        for name in dict(_names_in(one)):
            found += self._inside(folder, name)
        return found

    def _read(self, one: Mentions) -> _Reading:
        modules = []
        for text in one.texts:
            for name in modules_run_in(text):
                modules += self._module_files(f"{name}.__main__")
        with_macros = tuple(text for text in one.texts if "macros." in text)
        return _Reading(tuple(dict.fromkeys(modules)), with_macros, any(map(runs_dbt, one.texts)))

    def texts_with_macros(self, mentions: Sequence[Mentions]) -> list[str]:
        return [text for one in mentions for text in self._reading_of(one).with_macros]

    def _in_usual_places(self, name: str, folder: str, is_surely_path: bool) -> Iterator[str]:
        places = [folder, os.path.dirname(session.file), session.root]
        if is_surely_path:
            places.append(os.path.dirname(folder))
        relative = _OUTER_PART.sub("", name)
        paths = self._files.absolute_paths_in(name)
        if not paths:
            paths = [os.path.normpath(os.path.join(one, relative)) for one in dict.fromkeys(places) if one]
        for path in paths:
            if UNKNOWN not in path:
                if self._files.exists(path):
                    yield path
                continue
            start = os.path.dirname(path.partition(UNKNOWN)[0])
            if self._is_data_folder(start):
                yield from self._matching(start, path)
            elif is_surely_path and start == folder and not path.endswith(UNKNOWN):
                yield from fnmatch.filter(self._files.paths_ending("", [folder]), path)

    def _inside(self, folder: str, name: str) -> list[str]:
        relative = _OUTER_PART.sub("", name)
        path = os.path.normpath(os.path.join(folder, relative))
        if UNKNOWN in relative:
            return self._matching(folder, path) if relative.strip("*/.") else []
        is_there = relative.partition("/")[0] in self._files.names_in(folder) and self._files.exists(path)
        return [path] if is_there else []

    def _matching(self, folder: str, pattern: str) -> list[str]:
        return fnmatch.filter(self._files.files_under(folder), pattern.replace("**/", UNKNOWN))

    def _is_data_folder(self, path: str) -> bool:
        """A folder that holds the loaded code is named only as the way to something else."""
        if not self._files.is_folder(path) or path in self._project.import_roots():
            return False
        return not any(within(loaded, [path]) for loaded in self._loaded)

    def _dbt_projects(self, mentions: Sequence[Mentions], folders: list[str]) -> list[str]:
        """dbt may be told of its project by the environment, and then any may be meant."""
        named = [folder for folder in folders if self._files.is_dbt_project(folder)]
        if any(self._reading_of(one).runs_dbt for one in mentions):
            return named or self._files.dbt_folders()
        return named

    def modules(self, mentions: Sequence[Mentions]) -> list[str]:
        """The files of the modules that a command runs, or that a call may import."""
        paths = [path for one in mentions for path in self._reading_of(one).modules_run]
        for one in mentions:
            for name in one.imported:
                paths += self._importable(with_unknowns(name), one.folder, mentions)
        return paths

    def _importable(self, name: str, folder: str, mentions: Sequence[Mentions]) -> list[str]:
        if name.startswith("."):
            return self._modules_under([folder])
        if UNKNOWN not in name:
            return self._module_files(name)
        if package := name.partition(UNKNOWN)[0].rpartition(".")[0]:
            return self._module_files(package) + self._modules_under(self._project.places_of(package))
        written = [path for one in mentions for path in self._modules_named(one)]
        if written and name == UNKNOWN:
            return written
        return self._modules_under(self._project.import_roots())

    def _name_modules(self, one: Mentions) -> list[str]:
        paths = []
        for text in filter(_DOTTED_NAME.fullmatch, one.texts):
            paths += self._module_files(text)
        return list(dict.fromkeys(paths))

    def _module_files(self, dotted: str) -> list[str]:
        """Those that importing it runs. It may end in the name of a function."""
        parts = dotted.replace(":", ".").split(".")
        paths = []
        for count in range(1, len(parts) + 1):
            for place in self._project.places_of(".".join(parts[:count])):
                paths += [f"{place}.py", os.path.join(place, "__init__.py")]
        return list(filter(self._project.source_at, paths))

    def _modules_under(self, folders: Sequence[str]) -> list[str]:
        paths = []
        for folder in filter(self._files.is_folder, folders):
            paths += [path for path in self._files.files_under(folder) if path.endswith(".py")]
        return paths


def _names_in(mentions: Mentions) -> Iterator[tuple[str, bool]]:
    """Each with whether it is surely a path."""
    for part in mentions.path_parts:
        if len(part) < 250 and "://" not in part:
            yield with_unknowns(part), True
    for text in mentions.texts:
        for word in paths_in(text):
            yield word, False
