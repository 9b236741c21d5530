"""A unified diff of two texts, in time that grows in step with their length."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

_CONTEXT = 2
# Matching is quadratic, so it sees only this many lines of each side at once. Past a longer insertion the
# diff is still right, but not the shortest.
_WINDOW = 8_000


class Edit(NamedTuple):
    """The old items that give way to the new ones. Either may be empty."""

    old: range
    new: range


def line_diff(old: str, new: str) -> list[str]:
    sides = [text.split("\n") if text else [] for text in (old, new)]
    if all(side[-1] == "" for side in sides if side):
        sides = [side[:-1] for side in sides]
    before, after = sides
    lines = []
    for hunk in _hunks(edits_between(before, after)):
        first, last = hunk[0], hunk[-1]
        lead, trail = min(_CONTEXT, first.old.start), min(_CONTEXT, len(before) - last.old.stop)
        old_span = _span(first.old.start - lead, last.old.stop + trail)
        lines.append(f"@@ -{old_span} +{_span(first.new.start - lead, last.new.stop + trail)} @@")
        position = first.old.start - lead
        for edit in hunk:
            lines += [f" {line}" for line in before[position : edit.old.start]]
            lines += [f"-{before[number]}" for number in edit.old]
            lines += [f"+{after[number]}" for number in edit.new]
            position = edit.old.stop
        lines += [f" {line}" for line in before[position : position + trail]]
    return lines


def edits_between(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Edit]:
    numbers: dict[Hashable, int] = {}
    before = [numbers.setdefault(item, len(numbers)) for item in old]
    after = [numbers.setdefault(item, len(numbers)) for item in new]
    edits = []
    old_end = new_end = 0
    for old_start, new_start, size in [*_matches(before, after), (len(old), len(new), 0)]:
        if (old_end, new_end) != (old_start, new_start):
            edits.append(Edit(range(old_end, old_start), range(new_end, new_start)))
        old_end, new_end = old_start + size, new_start + size
    return edits


def shared_ends(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int]:
    """How many items both start with, and how many of the rest both end with."""
    size = min(len(old), len(new))
    head = next((n for n in range(size) if old[n] != new[n]), size)
    return head, next((n for n in range(size - head) if old[~n] != new[~n]), size - head)


def _matches(old: list[int], new: list[int]) -> Iterator[tuple[int, int, int]]:
    """Each run of equal items: where it starts on each side, and its length."""
    from rapidfuzz.distance import Indel

    head, tail = shared_ends(old, new)
    old_stop, new_stop = len(old) - tail, len(new) - tail
    yield 0, 0, head
    old_at = new_at = head
    while old_at < old_stop and new_at < new_stop:
        before = old[old_at : min(old_at + _WINDOW, old_stop)]
        after = new[new_at : min(new_at + _WINDOW, new_stop)]
        is_last = max(old_stop - old_at, new_stop - new_at) <= _WINDOW
        old_step, new_step = len(before), len(after)
        for block in Indel.editops(before, after).as_matching_blocks():
            if block.size:
                yield old_at + block.a, new_at + block.b, block.size
                # What lies near the window's edge is matched again, with the lines that follow it.
                if not is_last and max(block.a, block.b) + block.size > _WINDOW // 2:
                    old_step, new_step = block.a + block.size, block.b + block.size
                    break
        old_at, new_at = old_at + old_step, new_at + new_step
    if tail:
        yield old_stop, new_stop, tail


def _hunks(edits: list[Edit]) -> list[list[Edit]]:
    hunks: list[list[Edit]] = []
    for edit in edits:
        if hunks and edit.old.start - hunks[-1][-1].old.stop <= 2 * _CONTEXT:
            hunks[-1].append(edit)
        else:
            hunks.append([edit])
    return hunks


def _span(start: int, stop: int) -> str:
    if stop - start == 1:
        return str(stop)
    return f"{start + 1 if stop > start else start},{stop - start}"
