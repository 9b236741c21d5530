"""Reads a project's package files: those that leoflow.yaml names, and those that lie in the usual places."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import work_tree_of
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import Config, mistake
from leoflow_compiler.project.dependencies.formats.locks import read_lock
from leoflow_compiler.project.dependencies.formats.pipenv import read_pipenv
from leoflow_compiler.project.dependencies.formats.pyproject import (
    read_pyproject,
    read_uv_indexes,
    workspace_above,
)
from leoflow_compiler.project.dependencies.formats.tables import opened
from leoflow_compiler.project.dependencies.stated import Stated

# Each file that people write, with the lock files that may go with it.
MANIFESTS = {"pyproject.toml": ("uv.lock", "poetry.lock"), "Pipfile": ("Pipfile.lock",)}
NOT_DEPLOYED = re.compile(r"dev|test|lint|doc(?!ker)|tool|ci\b|override|local", re.IGNORECASE)
_MANIFEST_OF = {lock: manifest for manifest, locks in MANIFESTS.items() for lock in locks}
_USUAL = (*MANIFESTS, *_MANIFEST_OF, "requirements.txt", "requirements")


def read_packages(config: Config, homes: Sequence[str] = ()) -> Stated:
    """`homes` are more folders whose files count, such as the one that holds `dags` in a monorepo."""
    stated = Stated()
    for index, text in enumerate(config.dependencies or ()):
        stated.add(text, config.span_of("dependencies", index), stated.requirements)
    for index, name in enumerate(config.requirement_files):
        path = os.path.normpath(os.path.join(config.root, name))
        if os.path.exists(path):
            try:
                read_path(path, stated, config.root)
            except UsageError as error:
                stated.findings += error.diagnostics
            continue
        key: tuple[str | int, ...] = () if isinstance(config.requirements, str) else (index,)
        span = config.span_of("requirements", *key)
        if "://" in name:
            help = "keep a copy in the project, and name that"
            stated.skip(span, "requirements are not fetched from the network", help)
        else:
            help = f"give a path relative to the folder of {os.path.basename(span.file)}"
            stated.findings.append(mistake(span, f"there is no requirements file `{name}`", help))
    for found in _found_in(config.root, stated, config.root):
        stated.take_as_lesser(found)
    for home in homes:
        for found in _found_in(home, stated, config.root):
            stated.nearby += [*found.requirements, *found.others]
            stated.local |= found.local
            stated.inputs |= found.inputs
    for _, path in sorted(stated.inputs):
        if os.path.exists(path):
            Bounds(config).require(path)
    return stated


def _found_in(folder: str, stated: Stated, root: str) -> Iterator[Stated]:
    """Nothing names these files, so a mistake in one only means that it declares less."""
    for name in _USUAL:
        path = os.path.join(folder, name)
        if ("read", path) in stated.inputs or ("list", path) in stated.inputs:
            continue
        found = Stated(inputs={("read", path)})
        try:
            if os.path.isfile(path) or os.path.isdir(path):
                read_path(path, found, root)
        except UsageError:
            found = Stated(inputs=found.inputs)
        yield found


def read_path(path: str, stated: Stated, root: str) -> None:
    """A file of any format, or a folder of pip's. Raises UsageError for one that can't be read at all."""
    folder, name = os.path.split(path)
    if os.path.isdir(path):
        _read_folder(path, stated)
    elif name in _MANIFEST_OF:
        manifest = os.path.join(folder, _MANIFEST_OF[name])
        stated.inputs.add(("read", manifest))
        if os.path.isfile(manifest):
            _read_manifest(manifest, stated)
            _read_lock(path, stated)
        else:
            # Nothing tells which are direct.
            before = len(stated.constraints)
            _read_lock(path, stated)
            stated.requirements += stated.constraints[before:]
    elif name in MANIFESTS or name.endswith(".toml"):
        _read_manifest(path, stated)
        locks = [os.path.join(folder, lock) for lock in MANIFESTS.get(name, ())]
        if name == "pyproject.toml" and (above := workspace_above(path, work_tree_of(root) or root, stated)):
            locks.append(os.path.join(above, "uv.lock"))
        stated.inputs.update(("read", lock) for lock in locks)
        if lock := next(filter(os.path.isfile, locks), None):
            _read_lock(lock, stated)
    else:
        _read_pip(path, stated, stated.requirements)


def _read_manifest(path: str, stated: Stated) -> None:
    stated.inputs.add(("read", path))
    if not path.endswith(".toml"):
        read_pipenv(path, stated)
        return
    settings = os.path.join(os.path.dirname(path), "uv.toml")
    stated.inputs.add(("read", settings))
    if os.path.isfile(settings):
        with opened(settings) as file:
            read_uv_indexes(file.top, settings, stated)
    read_pyproject(path, stated)


def _read_lock(path: str, stated: Stated) -> None:
    stated.inputs.add(("read", path))
    if path.endswith("Pipfile.lock"):
        read_pipenv(path, stated)
    else:
        read_lock(path, stated)


def _read_pip(path: str, stated: Stated, to: list[Requirement]) -> None:
    from leoflow_compiler.project.dependencies.formats.pip import read_pip_file

    read_pip_file(path, stated, to)


def _read_folder(folder: str, stated: Stated) -> None:
    """A `.txt` beside an `.in` of its name was compiled from that, and is its lock file."""
    stated.inputs.add(("list", folder))
    names = sorted(name for name in os.listdir(folder) if name.endswith((".txt", ".in")))
    for name in sorted(names, key=lambda name: (bool(NOT_DEPLOYED.search(name)), name.endswith(".in"))):
        path = os.path.join(folder, name)
        if "constraint" in name:
            _read_pip(path, stated, stated.constraints)
        elif NOT_DEPLOYED.search(name) or name.removesuffix(".txt") + ".in" in names:
            lesser = Stated()
            _read_pip(path, lesser, lesser.requirements)
            stated.take_as_lesser(lesser)
        else:
            _read_pip(path, stated, stated.requirements)
