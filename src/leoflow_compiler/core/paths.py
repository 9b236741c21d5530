"""Small questions about absolute paths."""

from __future__ import annotations

import os
from collections.abc import Iterator

ARTIFACT_NAME = "dag.json"
# The list of a bundle's files, which also marks the folder as one.
BUNDLE_LIST = "_leoflow/bundle.json"

# The folder that holds leoflow's packages, and those among them whose code has a part in a result.
PACKAGES_FOLDER = os.path.abspath(os.path.join(__file__, os.pardir, os.pardir, os.pardir))
COMPILING_PACKAGES = ("leoflow_artifact", "leoflow_shim", "leoflow_compiler")


def folders_up_from(folder: str) -> Iterator[str]:
    """The folder, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


class RealPaths:
    """`os.path.realpath` for many paths in the same folders, while no link changes."""

    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    def of(self, path: str) -> str:
        if path not in self._known:
            folder, name = os.path.split(path)
            if folder in self._known and name not in ("", os.curdir, os.pardir) and not os.path.islink(path):
                self._known[path] = os.path.join(self._known[folder], name)
            else:
                self._known[folder], self._known[path] = os.path.realpath(folder), os.path.realpath(path)
        return self._known[path]


def work_tree_of(folder: str) -> str | None:
    holders = (above for above in folders_up_from(folder) if os.path.lexists(os.path.join(above, ".git")))
    return next(holders, None)


def in_repository(path: str, top: str | None = None) -> str:
    """A path as a forge wants it: from the top of the work tree, whichever folder the command ran in."""
    if top and is_within(path, os.path.realpath(top)):
        return os.path.relpath(path, os.path.realpath(top))
    return os.path.relpath(path, work_tree_of(os.getcwd()) or os.curdir)


def shown(path: str) -> str:
    """A path as messages give it: relative to the working directory."""
    return os.path.relpath(path)
