"""Walks of a graph whose nodes are numbered from 0. None recurses, since a chain can be very long."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

Edge: TypeAlias = tuple[int, int]


class Graph:
    def __init__(self, count: int, edges: Iterable[Edge]) -> None:
        self.nodes = range(count)
        self.children: list[list[int]] = [[] for _ in self.nodes]
        self.parents: list[list[int]] = [[] for _ in self.nodes]
        for start, end in edges:
            self.children[start].append(end)
            self.parents[end].append(start)

    def parts(self) -> list[list[int]]:
        """The nodes of each connected part, depth first, so that a branch's nodes follow one another."""
        neighbours = [self.children[node] + self.parents[node] for node in self.nodes]
        seen: set[int] = set()
        parts = []
        for root in self.nodes:
            if root not in seen:
                parts.append([node for node, is_done in _depth_first(root, neighbours, seen) if not is_done])
        return parts

    def forward_order(self) -> list[int]:
        """An order in which only an edge that closes a circle points back."""
        seen: set[int] = set()
        finished: list[int] = []
        for root in sorted(self.nodes, key=self._likeness_to_an_end):
            if root not in seen:
                finished += [node for node, is_done in _depth_first(root, self.children, seen) if is_done]
        return finished[::-1]

    def _likeness_to_an_end(self, node: int) -> tuple[bool, int]:
        return bool(self.parents[node]), len(self.parents[node]) - len(self.children[node])


def _depth_first(root: int, onward: Sequence[list[int]], seen: set[int]) -> Iterator[tuple[int, bool]]:
    """Gives each node twice: when it is reached, and with True when all beyond it is done."""
    seen.add(root)
    yield root, False
    path = [(root, iter(onward[root]))]
    while path:
        node, untried = path[-1]
        for other in untried:
            if other not in seen:
                seen.add(other)
                yield other, False
                path.append((other, iter(onward[other])))
                break
        else:
            path.pop()
            yield node, True
