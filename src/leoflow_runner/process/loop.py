"""The scheduler's event loop: sockets to read, and things to do at a set time."""

from __future__ import annotations

import heapq
import itertools
import selectors
import time
from collections.abc import Callable
from typing import Any


class Loop:
    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._timers: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()

    def watch(self, source: Any, on_readable: Callable[[], object]) -> None:
        self._selector.register(source, selectors.EVENT_READ, on_readable)

    def forget(self, source: Any) -> None:
        if source in self._selector.get_map():
            self._selector.unregister(source)

    def at(self, when: float, action: Callable[[], None]) -> None:
        """`when` is by the wall clock, as stored times are."""
        heapq.heappush(self._timers, (when, next(self._order), action))

    def turn(self) -> None:
        """Wait for something to happen, and handle it."""
        # Capped, since the wall clock jumps when a laptop wakes.
        wait = min(self._timers[0][0] - time.time(), 1) if self._timers else 1
        for key, _ in self._selector.select(max(wait, 0)):
            if self._selector.get_map().get(key.fd) is key:
                key.data()
        while self._timers and self._timers[0][0] <= time.time():
            heapq.heappop(self._timers)[2]()

    def close(self) -> None:
        self._selector.close()
