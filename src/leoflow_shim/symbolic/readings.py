"""What a library call read behind our back: a file that may hold secrets, or the working directory."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from leoflow_shim.symbolic.assumptions import Source


@dataclass
class Readings:
    """The sources that one call's result depends on, besides its arguments."""

    # The call only works out a shadow, which the DAG's shape may never need.
    for_shadow: bool
    sources: set[Source] = field(default_factory=set)


# One for each call under way, the innermost last.
under_way: list[Readings] = []


@contextmanager
def collecting(*, for_shadow: bool = False) -> Iterator[set[Source]]:
    under_way.append(readings := Readings(for_shadow))
    try:
        yield readings.sources
    finally:
        under_way.pop()


def note(source: Source) -> None:
    if under_way:
        under_way[-1].sources.add(source)
