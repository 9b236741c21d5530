"""The file system as a DAG file sees it: the project only, read-only, and on record.

This guards against accidents. Hostile code is the business of the compiler's `loading/sandbox`.
"""

from __future__ import annotations

import io
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from types import FrameType
from typing import Any, Literal

from leoflow_artifact import archives
from leoflow_artifact.bootstrap import PACKAGES_FOLDER
from leoflow_shim.core.session import session
from leoflow_shim.symbolic import readings
from leoflow_shim.symbolic.assumptions import WORKING_DIRECTORY, Source, assume
from leoflow_shim.symbolic.state import Opaque

# An "excerpt" is a read of one of `Disk.excerpted`.
Access = Literal["read", "excerpt", "stat", "list"]

WRITES, STARTS, CONNECTS = "writes to a file", "starts a process", "uses the network"
# Python's own files and time zone data, which libraries read for themselves.
_LIBRARY_FOLDERS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *(sysconfig.get_config_var("TZPATH") or "").split(os.pathsep),
    "/usr/share/zoneinfo",
    "/etc/localtime",
    "/etc/timezone",
    os.devnull,
    # Ours, for the catalog.
    os.path.join(PACKAGES_FOLDER, "leoflow_compiler"),
)


class SideEffect(Opaque):
    def __init__(self, what: str) -> None:
        super().__init__(frozenset({Source("effect", f"a call that {what}")}))
        self.what = what


def within(path: str, folders: Sequence[str]) -> bool:
    return (path + os.sep).startswith(_prefixes(*folders))


@lru_cache(maxsize=256)
def _prefixes(*folders: str) -> tuple[str, ...]:
    return tuple(folder.rstrip(os.sep) + os.sep for folder in folders if folder)


def importing_library() -> bool:
    """A library may look around as it is imported, and that is no doing of the DAG file."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename not in session.files:
        if frame.f_code.co_name == "_find_and_load":
            return True
        frame = frame.f_back
    return False


_real_getcwd, real_listdir = os.getcwd, os.listdir


@dataclass
class Disk:
    """Decides which paths may be looked at, and records each for the cache."""

    folders: Sequence[str] = ()
    # A deployment's absolute paths, and where each lies in the checkout.
    moved: Mapping[str, str] = field(default_factory=dict)
    # All that the result depends on, files that were looked for and not found included.
    touched: set[tuple[Access, str]] = field(default_factory=set)
    # What only went into fingerprints, and the project's code never saw.
    fingerprinted: set[tuple[Access, str]] = field(default_factory=set)
    # With `real_imports`: the folders that packages are installed in, and what was touched there.
    installed: Sequence[str] = ()
    library_files: set[tuple[Access, str]] = field(default_factory=set)
    # Data files that are tried with another content, and where to read that.
    drafts: dict[str, str] = field(default_factory=dict)
    guarding: bool = False
    # Whether a file of the project may hold secrets.
    is_secret: Callable[[str], bool] = field(default=lambda path: False)
    # The files of dbt projects. Each task's fingerprint covers the parts of them that matter to it.
    excerpted: set[str] = field(default_factory=set)
    # Those that dbt wrote. They are full of timestamps, so no fingerprint covers one whole.
    listings: set[str] = field(default_factory=set)
    # That is the project's root, so the result may depend on where the project lies.
    used_working_directory: bool = False
    # The file has set its working directory, which is then no longer Airflow's choice.
    _chose_folder: bool = False
    _library_folders: Sequence[str] = _LIBRARY_FOLDERS

    def draft(self, path: str, content: bytes) -> None:
        """Reading the file gives this instead, for as long as the process lives."""
        if sys.platform == "linux":
            # The sandbox lets a file in memory be opened, and none in a temporary folder.
            descriptor = os.memfd_create("draft")
        else:
            import tempfile

            descriptor, name = tempfile.mkstemp()
            os.unlink(name)
        with open(descriptor, "wb", closefd=False) as file:
            file.write(content)
            file.seek(0)
        self.drafts[path] = f"/dev/fd/{descriptor}"

    def let_libraries_read(self, folder: str) -> None:
        self._library_folders = (*self._library_folders, folder)

    @contextmanager
    def asked_by_project(self) -> Iterator[None]:
        """What libraries may read for themselves is, to the project's code, part of the host."""
        outer, self._library_folders = self._library_folders, (os.devnull,)
        try:
            yield
        finally:
            self._library_folders = outer

    @contextmanager
    def fingerprinting(self) -> Iterator[None]:
        outer, self.touched = self.touched, self.fingerprinted
        try:
            yield
        finally:
            self.touched = outer

    @contextmanager
    def unguarded(self) -> Iterator[None]:
        outer, self.guarding = self.guarding, False
        try:
            yield
        finally:
            self.guarding = outer

    def absolute(self, path: str, purpose: str = "this path") -> str:
        if not os.path.isabs(path):
            self._use_working_directory(purpose)
            path = os.path.join(_real_getcwd(), path)
        return os.path.normpath(path)

    def _use_working_directory(self, purpose: str) -> None:
        if self._chose_folder or not self.guarding or importing_library():
            return
        self.used_working_directory = True
        if readings.under_way and readings.under_way[-1].for_shadow:
            readings.note(WORKING_DIRECTORY)
        else:
            assume(frozenset({WORKING_DIRECTORY}), purpose)

    def working_directory(self) -> str:
        if self.guarding and not self._chose_folder and not importing_library():
            self.used_working_directory = True
            readings.note(WORKING_DIRECTORY)
        return _real_getcwd()

    def change_folder(self, path: Any) -> None:
        os.chdir(self.admit(path, "stat"))
        self._chose_folder = session.changed_process = True

    def names_in(self, folder: str) -> list[str]:
        """For the compiler's own use, where the order has no bearing."""
        return sorted(real_listdir(self.admit(folder, "list")))

    def holds_project_code(self, path: str) -> bool:
        """An environment may lie inside the project's folder."""
        return within(path, self.folders) and not within(path, (*_LIBRARY_FOLDERS, *self.installed))

    def secret_source(self, path: str) -> Source | None:
        if not self.holds_project_code(path):
            return None
        if path not in session.secret_files:
            with self.unguarded():
                if not (archives.isfile(path) and self.is_secret(path)):
                    return None
                with io.TextIOWrapper(archives.open_binary(path), errors="replace") as file:
                    session.secret_files[path] = file.read()
        return Source("files", os.path.relpath(path, session.root))

    def _note_reading(self, path: str) -> None:
        """What a library call read stays a run-time value. Outside one, nothing could keep it so."""
        if source := self.secret_source(path):
            if not readings.under_way and session.loading:
                raise Opaque(frozenset({Source("host", f"`{source.name}`, which may hold secrets")}))
            readings.note(source)

    def in_checkout(self, path: str) -> str:
        if not self.moved:
            return path
        for deployed in sorted(self.moved, key=len, reverse=True):
            if within(path, [deployed]) and not within(path, self.folders):
                return self.moved[deployed] + path[len(deployed.rstrip(os.sep)) :]
        return path

    def texts_read(self) -> dict[str, str]:
        """The project's files that were read, by path."""
        texts = {}
        for access, path in sorted(self.touched):
            if access == "read" and os.path.isfile(path):
                with open(path, errors="replace") as file:
                    texts[path] = file.read()
        return texts

    def admit(self, target: Any, access: Access) -> Any:
        """The path to use in place of the one asked for."""
        if isinstance(target, int) or not self.guarding or target in self.drafts.values():
            return target
        asked = self.absolute(os.fsdecode(target))
        path = self.in_checkout(asked)
        if within(path, self.folders):
            self.touched.add(("excerpt" if access == "read" and path in self.excerpted else access, path))
            if access == "read":
                self._note_reading(path)
                if path in self.drafts:
                    return self.drafts[path]
        elif within(path, self.installed):
            self.library_files.add((access, path))
        elif within(path, self._library_folders) or importing_library():
            return target
        elif access != "stat" or not any(within(folder, [path]) for folder in (*self.folders, *self.moved)):
            raise Opaque(frozenset({Source("host", f"`{asked}`, which lies outside the project", asked)}))
        if path == asked:
            return target
        return path


disk = Disk()
