"""One audit hook for all who watch an event. Python calls each hook for every event, even for `id()`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

# Is given the event's arguments.
Watcher = Callable[[tuple[Any, ...]], None]

_watchers: dict[str, list[Watcher]] = {}


def watch(event: str, watcher: Watcher) -> None:
    """For as long as the process lives."""
    if not _watchers:
        sys.addaudithook(_hook)
    _watchers.setdefault(event, []).append(watcher)


def _hook(event: str, args: tuple[Any, ...]) -> None:
    if event in _watchers:
        for watcher in _watchers[event]:
            watcher(args)
