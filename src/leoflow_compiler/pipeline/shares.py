"""Deals out numbered requests so that neighbours, which tend to share helpers, go to one worker."""

from __future__ import annotations

from collections.abc import Hashable

# A process that does one stage for several files keeps the processor's caches warm.
_LARGEST_BATCH = 24


class Shares:
    """A worker goes through a stretch of its own, and then takes over the later half of the longest."""

    def __init__(self, count: int, workers: int) -> None:
        self._workers = workers
        self._stretches: dict[Hashable, range] = {None: range(count)}
        self._singles: list[int] = []

    def __len__(self) -> int:
        return sum(map(len, self._stretches.values())) + len(self._singles)

    def take(self, worker: Hashable) -> range:
        """Batches shrink towards the end, so that the workers finish together."""
        if self._singles:
            index = self._singles.pop()
            return range(index, index + 1)
        size = min(max(len(self) // (4 * self._workers), 1), _LARGEST_BATCH)
        stretch = self._stretches.get(worker) or self._take_over()
        self._stretches[worker] = stretch[size:]
        return stretch[:size]

    def retry_singly(self, batch: range) -> None:
        self._singles += reversed(batch)

    def _take_over(self) -> range:
        if None in self._stretches:
            return self._stretches.pop(None)
        owner, longest = max(self._stretches.items(), key=lambda pair: len(pair[1]))
        half = len(longest) // 2
        self._stretches[owner] = longest[:half]
        return longest[half:]
