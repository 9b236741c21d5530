"""The DAG files among the paths that were given."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import folders_up_from, is_within
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.discover.airflowignore import Glob, is_ignored, read_globs
from leoflow_compiler.project.discover.exclude import is_excluded
from leoflow_compiler.project.discover.projects import Projects

# A file or folder that marks the one holding it as a Python environment.
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


@dataclass
class Discovery:
    # Each file to evaluate, with its project's settings. Symbolic links in its folders are resolved.
    files: dict[str, Config] = field(default_factory=dict)
    # Named files that aren't Python, as a hook may pass.
    not_python: set[str] = field(default_factory=set)
    unreadable_folders: list[str] = field(default_factory=list)


def discover(paths: Iterable[str], projects: Projects) -> Discovery:
    found = Discovery()
    for path in paths:
        if os.path.isdir(path):
            given = os.path.abspath(path)
            folders = _walk(given, _globs_above(given, projects.root_of(given, given)), found)
        elif not os.path.isfile(path):
            special = f"{path} is neither a regular file nor a folder"
            raise UsageError(special if os.path.exists(path) else f"there is no file or folder {path}")
        elif path.endswith(".py"):
            given, name = os.path.split(os.path.abspath(path))
            folders = iter([(given, [name])])
        else:
            found.not_python.add(os.path.abspath(path))
            continue
        for folder, names in folders:
            config = projects.config_of(folder, given)
            resolved = os.path.realpath(folder)
            # A project may also exclude a project that lies inside it.
            excluding = [config, projects.config_of(given, given)] if os.path.isdir(path) else []
            for file in (os.path.join(resolved, name) for name in names):
                if not any(is_excluded(file, settings) for settings in excluding):
                    found.files.setdefault(file, config)
    return found


def likely_dag_files(root: str, found: Discovery) -> Iterator[tuple[str, list[str]]]:
    """Under a project's root, by folder. Those that can't be read are noted in `found`."""
    return _walk(root, [], found)


def _globs_above(folder: str, root: str) -> list[Glob]:
    """So that compiling a subfolder passes over the same files as compiling the project."""
    above = [parent for parent in folders_up_from(folder) if is_within(os.path.realpath(parent), root)]
    return [glob for parent in reversed(above) if parent != folder for glob in read_globs(parent)]


def _walk(top: str, inherited: list[Glob], found: Discovery) -> Iterator[tuple[str, list[str]]]:
    """Each folder that holds likely DAG files, with their names."""
    globs_of = {top: inherited}
    # A link to a folder above would lead out of the one that was asked for.
    seen = set(folders_up_from(os.path.realpath(top)))
    for folder, subfolders, names in os.walk(
        top, followlinks=True, onerror=lambda error: found.unreadable_folders.append(error.filename)
    ):
        globs = globs_of.pop(folder) + read_globs(folder)
        entered = []
        for name in sorted(subfolders):
            path = os.path.join(folder, name)
            if may_hold_dags(path) and not is_ignored(path, True, globs):
                resolved = os.path.realpath(path)
                if resolved not in seen:
                    seen.add(resolved)
                    globs_of[path] = globs
                    entered.append(name)
        subfolders[:] = entered
        sources = {name: os.path.join(folder, name) for name in sorted(names) if name.endswith(".py")}
        likely = [
            name for name, path in sources.items() if not is_ignored(path, False, globs) and _may_be_dag(path)
        ]
        if likely:
            yield folder, likely


def may_hold_dags(folder: str) -> bool:
    hidden = os.path.basename(folder).startswith(".")
    return not hidden and not any(os.path.exists(os.path.join(folder, name)) for name in _ENVIRONMENT_MARKERS)


def _may_be_dag(file: str) -> bool:
    if not os.path.isfile(file):
        return False
    try:
        with open(file, "rb") as stream:
            return passes_safe_mode(stream.read())
    except OSError:
        # Evaluating it reports why it can't be read.
        return True


def passes_safe_mode(source: bytes) -> bool:
    """Airflow's test of whether a file is worth loading."""
    text = source.lower()
    return b"airflow" in text and (b"dag" in text or b"asset" in text)
