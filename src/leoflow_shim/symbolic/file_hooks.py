"""Routes Python's file functions through `disk`, and stops calls that have side effects."""

from __future__ import annotations

import builtins
import io
import os
import sys
import types
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from leoflow_shim.core import audit
from leoflow_shim.symbolic.files import (
    CONNECTS,
    STARTS,
    WRITES,
    SideEffect,
    disk,
    importing_library,
    real_listdir,
)
from leoflow_shim.symbolic.ordering import arranged

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_AF_UNIX = 1
_EFFECTS = {
    **dict.fromkeys(["os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.chmod", "os.chown"], WRITES),
    **dict.fromkeys(["os.link", "os.symlink", "os.truncate", "os.utime", "shutil.rmtree"], WRITES),
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"], STARTS),
    **dict.fromkeys(["os.fork", "os.forkpty"], STARTS),
    **dict.fromkeys(["socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg"], CONNECTS),
    **dict.fromkeys(["socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"], CONNECTS),
    "socket.getnameinfo": CONNECTS,
    **dict.fromkeys(["os.kill", "os.killpg"], "signals a process"),
    "sqlite3.connect": "opens a database",
}


class _Entry:
    """A folder's entry, under the path by which the folder was asked for."""

    def __init__(self, entry: os.DirEntry[Any], folder: Any) -> None:
        self._entry = entry
        if isinstance(folder, int):
            self.path = entry.path
        else:
            self.path = os.path.join(folder, entry.name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        disk.admit(self.path, "stat")
        return self._entry.stat(follow_symlinks=follow_symlinks)

    def __fspath__(self) -> Any:
        return self.path


class _Listing:
    def __init__(self, entries: list[_Entry]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[_Entry]:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> _Listing:
        return self

    def close(self, *raised: object) -> None:
        self._entries = iter(())

    __exit__ = close


def _refuse_effect(effect: str, args: tuple[Any, ...]) -> None:
    if disk.guarding and not importing_library():
        raise SideEffect(effect)


def _refuse_socket(args: tuple[Any, ...]) -> None:
    """The sandbox refuses a socket before it can connect. asyncio's own pair is a Unix one."""
    if args[1] != _AF_UNIX:
        _refuse_effect(CONNECTS, args)


def _admit_opening(args: tuple[Any, ...]) -> None:
    if disk.guarding and not isinstance(args[0], int) and args[0] != os.devnull:
        if args[2] & _WRITE_FLAGS:
            raise SideEffect(WRITES)
        # Whatever function opens it, as `linecache` and `zipimport` do with their own.
        disk.admit(args[0], "read")


def _in_some_order(entries: list[Any], folder: Any) -> list[Any]:
    is_projects = disk.guarding and not isinstance(folder, int) and not importing_library()
    if is_projects and disk.holds_project_code(disk.absolute(os.fsdecode(folder))):
        return arranged(entries, "a folder")
    return entries


@cache
def _replace(owner: types.ModuleType, name: str, replacement: Callable[..., object]) -> None:
    replacement.__name__ = replacement.__qualname__ = name
    replacement.__module__ = owner.__name__
    setattr(owner, name, replacement)


def install_guards() -> None:
    """Every library's file access goes through the few functions that are replaced here.

    They do nothing but sort listings until `disk.guarding` is set.
    """
    real_open, real_scandir = io.open, os.scandir

    def guarded_open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        writes = set(mode) & set("wax+")
        if not writes:
            file = disk.admit(file, "read")
        return real_open(file, mode, *args, **kwargs)

    def listdir(path: Any = ".") -> list[Any]:
        if path is None:
            path = "."
        folder = disk.admit(path, "list")
        return _in_some_order(sorted(real_listdir(folder)), folder)

    def scandir(path: Any = ".") -> _Listing:
        folder = disk.admit(path, "list")
        with real_scandir(folder) as entries:
            by_name = sorted(entries, key=lambda entry: entry.name)
        return _Listing([_Entry(entry, path) for entry in _in_some_order(by_name, folder)])

    def getcwd() -> str:
        return disk.working_directory()

    def probing(real: Callable[..., Any]) -> Callable[..., Any]:
        def probe(path: Any, *args: Any, **kwargs: Any) -> Any:
            return real(disk.admit(path, "stat"), *args, **kwargs)

        return probe

    replacements: dict[str, Any] = {"listdir": listdir, "scandir": scandir, "getcwd": getcwd}
    for name in ("stat", "lstat", "access", "readlink"):
        replacements[name] = probing(getattr(os, name))
    _replace(io, "open", guarded_open)
    for name, replacement in replacements.items():
        _replace(os, name, replacement)
    builtins.open = io.open
    # From Python 3.13, pathlib's globbing binds these when it is imported.
    if globber := getattr(sys.modules.get("glob"), "_StringGlobber", None):
        for name in ("scandir", "lstat"):
            if isinstance(getattr(globber, name, None), type(len)):
                setattr(globber, name, staticmethod(replacements[name]))
    for event, effect in _EFFECTS.items():
        audit.watch(event, partial(_refuse_effect, effect))
    audit.watch("socket.__new__", _refuse_socket)
    audit.watch("open", _admit_opening)
