"""What a compilation could have learnt about a path, and about leoflow itself."""

from __future__ import annotations

import hashlib
import os
import stat
import sys
from collections.abc import Iterator
from functools import cache

from leoflow_compiler.core.paths import COMPILING_PACKAGES, PACKAGES_FOLDER
from leoflow_compiler.core.version import __version__

# Folders of ours whose code has no part in a result.
_NO_BEARING = ("__pycache__", "cli", "tools")


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def state_of(access: str, path: str) -> str:
    """By content, since a file's time says too little and too much."""
    try:
        if access == "resolve":
            return os.path.realpath(path)
        if access == "list":
            with os.scandir(path) as entries:
                return digest(ascii(sorted((one.name, _kind(one)) for one in entries)).encode())
        link = os.readlink(path) if stat.S_ISLNK(os.lstat(path).st_mode) else ""
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return f"{link} {status.st_mode}"
        if access == "stat":
            return f"{link} {status.st_mode} {status.st_size}"
        with open(path, "rb", buffering=0) as file:
            content = hashlib.blake2b(digest_size=16)
            while block := file.read(min(status.st_size + 1, 2**20)):
                content.update(block)
        return f"{link} {content.hexdigest()}"
    except (OSError, ValueError) as error:
        return f"error {getattr(error, 'errno', '')} {os.path.lexists(path)}"


def _kind(entry: os.DirEntry[str]) -> tuple[bool, bool]:
    return entry.is_symlink(), os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def last_change(access: str, path: str) -> int:
    """In nanoseconds. What isn't there changed when its folder did."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        parent, name = os.path.split(path)
        # A work tree is looked for in every folder above the project, and those, like /tmp, always change.
        if name == ".git":
            return 0
        return last_change("list", parent) if parent != path else 0
    # A folder changes whenever anything is written into it, which doesn't alter that it exists.
    return 0 if access != "list" and stat.S_ISDIR(status.st_mode) else status.st_ctime_ns


@cache
def installation() -> str:
    """Another for each build of leoflow, catalog included, and whenever a package is installed beside it."""
    own = [
        stamp for package in COMPILING_PACKAGES for stamp in _stamps(os.path.join(PACKAGES_FOLDER, package))
    ]
    sites = [
        os.stat(entry).st_mtime_ns
        for entry in sys.path
        if entry.endswith("-packages") and os.path.isdir(entry)
    ]
    return digest(ascii([__version__, sys.version, sys.prefix, sorted(own), sites]).encode())


def _stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                yield entry.name, (status := entry.stat()).st_mtime_ns, status.st_size
            elif entry.name not in _NO_BEARING:
                yield from _stamps(entry.path)
