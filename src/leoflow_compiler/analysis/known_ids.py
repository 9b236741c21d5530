"""What an id that names nothing may have meant."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from leoflow_shim.core.suggest import did_you_mean

# A guess compares the name with every id. Guessing ends once both of these are used up.
_MOST_GUESSES, _MOST_COMPARISONS = 10, 20_000


class KnownIds:
    """The ids of tasks, groups or DAGs. The work stays linear, even if each of them is misspelt somewhere."""

    def __init__(self, ids: Collection[str]) -> None:
        self.ids = ids
        self._guesses = 0

    def with_prefix(self, name: str) -> list[str]:
        """The ids that are this name inside some group, in order."""
        return self._by_ending.get(name, [])

    def did_you_mean(self, name: str, otherwise: str) -> str:
        self._guesses += 1
        if self._guesses > _MOST_GUESSES and self._guesses * len(self.ids) > _MOST_COMPARISONS:
            return otherwise
        return did_you_mean(name, self.ids, otherwise)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        by_ending = defaultdict(list)
        for whole in sorted(self.ids):
            ending = whole
            while ending := ending.partition(".")[2]:
                by_ending[ending].append(whole)
        return by_ending
