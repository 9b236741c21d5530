"""File functions that also reach into zip archives, by paths such as `dags/pack.zip/orders.py`."""

from __future__ import annotations

import errno
import importlib.machinery
import io
import linecache
import os
import stat
from functools import lru_cache
from typing import IO

# An archive ends with this mark, 18 more bytes and a comment of up to 64 KB.
_END_MARK = b"PK\x05\x06"
_LONGEST_END = 22 + 2**16


def is_archive(path: str) -> bool:
    """As Airflow decides it: by content, under any name but that of a Python file."""
    if path.endswith(".py") or not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - _LONGEST_END))
            if _END_MARK not in stream.read():
                return False
    except OSError:
        return False
    # Imported late, since most projects have no archive.
    import zipfile

    return zipfile.is_zipfile(path)


def holder_of(path: str) -> str | None:
    """The file that the path leads into, if it does."""
    holder = path
    while True:
        try:
            os.stat(holder)
        except NotADirectoryError:
            holder = os.path.dirname(holder)
        except (OSError, ValueError):
            return None
        else:
            return None if holder == path else holder


def on_disk(path: str) -> str:
    return holder_of(path) or path


def names_in(archive: str) -> frozenset[str]:
    """A folder's name ends with a slash. Raises OSError if the archive is damaged."""
    # Opened each time, so that a load which is being recorded is seen to depend on it.
    with open(archive, "rb") as stream:
        status = os.fstat(stream.fileno())
    return _names_in(archive, status.st_ctime_ns, status.st_size)


@lru_cache(maxsize=32)
def _names_in(archive: str, *version: int) -> frozenset[str]:
    import zipfile

    try:
        with zipfile.ZipFile(archive) as opened:
            return frozenset(opened.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise OSError(errno.EIO, f"the archive is damaged ({error})", archive) from None


def _is_entry(path: str, ending: str = "") -> bool:
    archive = holder_of(path)
    if archive is None or not is_archive(archive):
        return False
    try:
        return os.path.relpath(path, archive) + ending in names_in(archive)
    except OSError:
        return False


def _mode_of(path: str) -> int | None:
    """0 for what isn't there, and None for a path that leads through a file."""
    try:
        return os.stat(path).st_mode
    except NotADirectoryError:
        return None
    except (OSError, ValueError):
        return 0


def isfile(path: str) -> bool:
    mode = _mode_of(path)
    return _is_entry(path) if mode is None else stat.S_ISREG(mode)


def isdir(path: str) -> bool:
    """In an archive, a folder that Python imports: one with an entry of its own, or an __init__.py."""
    mode = _mode_of(path)
    if mode is None:
        return _is_entry(path, "/") or _is_entry(path, "/__init__.py")
    return stat.S_ISDIR(mode)


def exists(path: str) -> bool:
    mode = _mode_of(path)
    return _is_entry(path) if mode is None else bool(mode)


def open_binary(path: str) -> IO[bytes]:
    archive = holder_of(path)
    if archive is None:
        return open(path, "rb")
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(archive) as opened:
            return io.BytesIO(opened.read(os.path.relpath(path, archive)))
    except KeyError:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise OSError(errno.EIO, f"it can't be unpacked ({error})", path) from None


def read_bytes(path: str) -> bytes:
    with open_binary(path) as stream:
        return stream.read()


def source_lines(path: str) -> list[str]:
    """Empty if the file can't be read."""
    if holder_of(path) is None:
        return linecache.getlines(path)
    from importlib.util import decode_source

    try:
        return io.StringIO(decode_source(read_bytes(path))).readlines()
    except (OSError, SyntaxError, ValueError):
        return []


class _MemberLoader(importlib.machinery.SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        return read_bytes(path)


def loader_for(name: str, path: str) -> importlib.machinery.SourceFileLoader | None:
    """None for a file on disk, which Python's own loader reads."""
    return _MemberLoader(name, path) if holder_of(path) else None
