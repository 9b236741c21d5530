"""The entries: a file for each key, with a line for each of its latest versions. A damaged one is a miss."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Collection
from functools import cache
from typing import Any

from leoflow_compiler.core.cache.checkout import Checkout
from leoflow_compiler.core.cache.installation import installation
from leoflow_compiler.core.cache.states import digest, last_change, state_of
from leoflow_compiler.core.files import write_atomically
from leoflow_runner.core.folders import cache_folder

_DAY = 24 * 3600
_KEPT_FOR = 30 * _DAY
# Enough for a diff's two sides, and for a switch between branches.
_VERSIONS = 4
_COPY = "copy"


class Cache:
    """For one compilation: it looks at each path once."""

    def __init__(self, *, enabled: bool) -> None:
        self._folder = os.path.join(cache_folder(), "results") if enabled else None
        if self._folder:
            # Now, since it changes a folder in which a result may have looked for what `sync` fetches.
            with contextlib.suppress(OSError):
                os.makedirs(self._folder, mode=0o700, exist_ok=True)
        self._began = time.time_ns()
        self._state_of = cache(self._look_at)
        self._real_folder = cache(os.path.realpath)
        self._last_change = cache(last_change)
        self._swept = False

    def get(self, key: str, checkout: Checkout) -> Any:
        """None unless all that a value depended on is as it was, in this checkout or in another."""
        key = checkout.portable(key)
        for checksum, place, states, value in self._versions(key):
            if place not in _places_for(checkout) or checksum != _checksum(key, place, states, value):
                continue
            if self._still_hold(json.loads(checkout.local(states)), checkout):
                return json.loads(checkout.local(value))
        return None

    def put(
        self,
        key: str,
        checkout: Checkout,
        value: Any,
        inputs: Collection[tuple[str, str]],
        *,
        tied: bool = False,
    ) -> None:
        """A value that is `tied` depends on where its checkout lies."""
        if self._folder is None:
            return
        key = checkout.portable(key)
        found = [(access, path, self._state_of(access, path, checkout)) for access, path in inputs]
        # The value may rest on what such a path held before.
        if any(self._last_change(access, path) >= self._began for access, path in inputs):
            return
        states, text = checkout.portable(_compact(found)), checkout.portable(_compact(value))
        holds_for = checkout.stands_for if tied else None
        place = _compact([_COPY, holds_for] if checkout.is_copy else holds_for)
        if checkout.is_named_in(text):
            place = _compact(checkout.path)
        others = [version for version in self._versions(key) if version[1:3] != [place, states]]
        versions = [[_checksum(key, place, states, text), place, states, text], *others][:_VERSIONS]
        with contextlib.suppress(OSError):
            if not self._swept:
                self._swept = True
                _sweep(self._folder)
            write_atomically(os.path.join(self._folder, _name(key)), "\n".join(map("\t".join, versions)))

    def _versions(self, key: str) -> list[list[str]]:
        if self._folder is None:
            return []
        try:
            with open(os.path.join(self._folder, _name(key)), "rb", buffering=0) as file:
                lines = file.read().decode("ascii").split("\n")
        except (OSError, ValueError):
            return []
        return [parts for line in lines if len(parts := line.split("\t")) == 4]

    def _still_hold(self, states: list[list[str]], checkout: Checkout) -> bool:
        return all(self._state_of(access, path, checkout) == state for access, path, state in states)

    def _look_at(self, access: str, path: str, checkout: Checkout) -> str:
        """Where a linked folder leads counts too, since that may be out of bounds or among secret files."""
        folder = path if access == "list" else os.path.dirname(path)
        real = self._real_folder(folder)
        state = state_of(access, path, checkout)
        return state if real == folder else f"{real}/ {state}"


@cache
def _places_for(checkout: Checkout) -> list[str]:
    """A revision's copy lies elsewhere and git ignores nothing in it, so only copies take its results."""
    places: list[Any] = [None, checkout.path, checkout.stands_for]
    if checkout.is_copy:
        places += [[_COPY, None], [_COPY, checkout.stands_for]]
    return list(map(_compact, places))


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _name(key: str) -> str:
    return digest(ascii(key).encode())


def _checksum(key: str, *parts: str) -> str:
    return digest(" ".join([installation(), ascii(key), *parts]).encode())


def _sweep(folder: str) -> None:
    """Once a day, drops the entries that are old."""
    marker, now = os.path.join(folder, "swept"), time.time()
    if os.path.exists(marker) and now - os.path.getmtime(marker) < _DAY:
        return
    write_atomically(marker, "")
    with os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if now - entry.stat().st_mtime > _KEPT_FOR:
                    os.unlink(entry)
