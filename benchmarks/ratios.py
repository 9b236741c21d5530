"""The table of how many times faster leoflow is than something that does the same work."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple


class Ratio(NamedTuple):
    work: str
    against: str
    # In seconds.
    ours: float
    theirs: float
    target: int
    # Printed under the table.
    notes: Sequence[str] = ()


def table(ratios: Iterable[Ratio]) -> Iterator[str]:
    yield "| Work | Against | Its time | leoflow | Times faster | Target |"
    yield "|---|---|---|---|---|---|"
    notes = []
    for ratio in ratios:
        times = f"{ratio.theirs:.2f} s | {ratio.ours:.2f} s | {ratio.theirs / ratio.ours:.1f}"
        yield f"| {ratio.work} | {ratio.against} | {times} | {ratio.target} |"
        notes += [f"- {ratio.work}: {note}" for note in ratio.notes]
    if notes:
        yield ""
        yield from notes
