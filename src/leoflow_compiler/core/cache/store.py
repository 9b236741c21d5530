"""The entries: a file each, holding a checksum and JSON. Whatever goes wrong with one is a miss."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterable
from functools import cache
from typing import Any

from leoflow_compiler.core.cache.states import digest, installation, last_change, state_of
from leoflow_compiler.core.files import write_atomically
from leoflow_runner.core.folders import cache_folder

_DAY = 24 * 3600
_KEPT_FOR = 30 * _DAY


class Cache:
    """For one compilation: it looks at each path once."""

    def __init__(self, *, enabled: bool) -> None:
        self._folder = os.path.join(cache_folder(), "results") if enabled else None
        self._began = time.time_ns()
        self._state_of = cache(state_of)
        self._prepared = False

    def get(self, key: str) -> Any:
        """None unless all that the value depended on is as it was."""
        if self._folder is None:
            return None
        try:
            with open(os.path.join(self._folder, _name(key)), "rb", buffering=0) as file:
                checksum, _, body = file.read().partition(b"\n")
            if checksum.decode() != _checksum(key, body):
                return None
            inputs, value = json.loads(body)
        except (OSError, ValueError):
            return None
        return value if all(self._state_of(access, path) == state for access, path, state in inputs) else None

    def put(self, key: str, value: Any, inputs: Iterable[tuple[str, str]]) -> None:
        if self._folder is None:
            return
        states = [(access, path, self._state_of(access, path)) for access, path in inputs]
        # The value may rest on what such a path held before.
        if any(last_change(access, path) >= self._began for access, path, _ in states):
            return
        body = json.dumps([states, value], separators=(",", ":"))
        with contextlib.suppress(OSError):
            if not self._prepared:
                self._prepared = True
                _prepare(self._folder)
            write_atomically(
                os.path.join(self._folder, _name(key)), f"{_checksum(key, body.encode())}\n{body}"
            )


def _name(key: str) -> str:
    return digest(ascii(key).encode())


def _checksum(key: str, body: bytes) -> str:
    return digest(f"{installation()} {key!a} ".encode() + body)


def _prepare(folder: str) -> None:
    """Make the folder, and once a day drop the entries that are old."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    marker, now = os.path.join(folder, "swept"), time.time()
    if os.path.exists(marker) and now - os.path.getmtime(marker) < _DAY:
        return
    write_atomically(marker, "")
    with os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if now - entry.stat().st_mtime > _KEPT_FOR:
                    os.unlink(entry)
