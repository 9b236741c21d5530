"""The DAG files among the paths that were given."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, partial

from leoflow_artifact import archives
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.discover.exclude import is_among_rules, is_excluded
from leoflow_compiler.project.discover.projects import Projects
from leoflow_compiler.project.discover.safe_mode import zipped_dag_files
from leoflow_compiler.project.discover.walk import Walk


@dataclass
class Discovery:
    # Each file to evaluate, with its project's settings. Symbolic links in its folders are resolved.
    files: dict[str, Config] = field(default_factory=dict)
    # Named files that aren't Python, or are the project's rules, as a hook may pass.
    not_python: set[str] = field(default_factory=set)
    unreadable_folders: list[str] = field(default_factory=list)
    # The projects of the folders that were given, which may hold no DAG file.
    given: list[Config] = field(default_factory=list)


def discover(paths: Iterable[str], projects: Projects) -> Discovery:
    found = Discovery()
    for path in paths:
        folders: Iterable[tuple[str, list[str]]]
        if os.path.isdir(path):
            given = os.path.abspath(path)
            found.given.append(projects.config_of(given, given))
            walk = projects.walks[given] = Walk(given, cache(partial(projects.config_of, given=given)))
            folders = walk.found
            found.unreadable_folders += walk.unreadable_folders
        elif not archives.isfile(path):
            special = f"{path} is neither a regular file nor a folder"
            raise UsageError(special if os.path.exists(path) else f"there is no file or folder {path}")
        elif named := _named(os.path.abspath(path), projects):
            given = os.path.dirname(os.path.abspath(archives.on_disk(path)))
            folders = [(given, [os.path.relpath(file, given) for file in named])]
        else:
            found.not_python.add(os.path.abspath(path))
            continue
        for folder, names in folders:
            config = projects.config_of(folder, given)
            resolved = os.path.realpath(folder)
            # A project may also exclude a project that lies inside it.
            excluding = [config, projects.config_of(given, given)] if os.path.isdir(path) else []
            # A link may lead to another project, whose own bounds would then apply.
            if excluding and config is not excluding[1]:
                Bounds(excluding[1]).require(folder)
            for file in (os.path.join(resolved, name) for name in names):
                if not excluding and is_among_rules(file, config):
                    found.not_python.add(file)
                elif not any(is_excluded(file, settings) for settings in excluding):
                    found.files.setdefault(file, config)
    return found


def is_source(file: str) -> bool:
    """As opposed to an artifact."""
    return file.endswith(".py") or archives.is_archive(file)


def _named(path: str, projects: Projects) -> list[str]:
    """The DAG files that a named file is or holds."""
    if path.endswith(".py") or archives.holder_of(path):
        return [path]
    if archives.is_archive(path):
        folder = os.path.dirname(path)
        return zipped_dag_files(path, projects.config_of(folder, folder))
    return []
