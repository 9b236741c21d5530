"""A diff for a pull-request comment. Users' text is only ever inside a fence or a code span."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TextIO

from leoflow_compiler.core.plurals import counted
from leoflow_compiler.tools.diff.changed_part import changed_part
from leoflow_compiler.tools.diff.changes import Change, Diff
from leoflow_compiler.tools.diff.outline import Section, caveats, sections, verdict, what_follows
from leoflow_compiler.tools.graph import mermaid_view

# GitHub takes 65,536 characters. Bytes are counted, which are never fewer, and room is left for a wrapper.
_BUDGET = 64_000
_FOR_CAVEATS = 6_000
_FOR_GRAPHS = 12_000
# A section gets at least this, or is left out.
_SMALLEST_SHARE = 1_000
_LONGEST_LINE = 500


def write(diff: Diff, stream: TextIO) -> None:
    head = f"### DAG changes\n\n{verdict(diff)}\n\n"
    if lines := caveats(diff):
        head += _block("text", lines, _FOR_CAVEATS)
    if lines := what_follows(diff):
        head += "#### What follows\n\n" + _block("text", lines, _FOR_CAVEATS)
    found = sections(diff)
    room = _BUDGET - _size(head)
    texts = _fitted(found, room - _FOR_GRAPHS)
    room -= sum(map(_size, texts))
    by_dag = defaultdict(list)
    for change in diff.changes:
        for dag_id in change.dags:
            if diff.is_in_pair(change, dag_id):
                by_dag[dag_id].append(change)
    undrawn = 0
    # A DAG's graph goes under the last section that is about it, which is the narrowest.
    places = {
        dag_id: number for number, section in enumerate(found[: len(texts)]) for dag_id in section.dag_ids
    }
    for dag_id, number in sorted(places.items(), key=lambda place: len(found[place[1]].dag_ids)):
        if len(found[number].dag_ids) <= 3 and (graph := _graph(diff, dag_id, by_dag[dag_id])):
            graph = f"{_span(dag_id)}:\n\n" * (len(found[number].dag_ids) > 1) + graph
            if _size(graph) <= min(room, _FOR_GRAPHS):
                texts[number] += graph
                room -= _size(graph)
            else:
                undrawn += 1
    cut = [f"changes to {counted(len({one for s in found[len(texts) :] for one in s.dag_ids}), 'DAG')}"]
    cut = cut * (len(texts) < len(found)) + [counted(undrawn, "graph")] * bool(undrawn)
    foot = f"_Cut to fit: {' and '.join(cut)}. Run `leoflow diff` to see all._\n" if cut else ""
    stream.write((head + "".join(texts) + foot).rstrip("\n") + "\n")


def _fitted(found: Sequence[Section], room: int) -> list[str]:
    """Small sections are whole, and the large ones share what is left."""
    titles = [f"#### {_span(section.title[:_LONGEST_LINE])}\n\n" for section in found]
    sizes = [_size(title + _block("diff", one.lines, room)) for title, one in zip(titles, found, strict=True)]
    share, left = room, room
    for number, size in enumerate(sorted(sizes)):
        if size > left // (len(sizes) - number):
            share = max(left // (len(sizes) - number), _SMALLEST_SHARE)
            break
        left -= size
    texts = []
    for title, section, size in zip(titles, found, sizes, strict=True):
        text = title + _block("diff", section.lines, room if size <= share else share - _size(title))
        room -= _size(text)
        if room < 0:
            break
        texts.append(text)
    return texts


def _block(language: str, lines: Sequence[str], room: int) -> str:
    kept: list[str] = []
    # For the fences and the closing remark.
    room -= 200
    longest = 0
    for line in lines:
        if len(line) > _LONGEST_LINE:
            line = f"{line[:_LONGEST_LINE]}… ({len(line) - _LONGEST_LINE} more characters)"
        room -= _size(line) + 1
        if room < 2 * (longest := max(longest, _longest_run(line))):
            break
        kept.append(line)
    body = "".join(f"{line}\n" for line in kept)
    fence = "`" * max(_longest_run(body) + 1, 3)
    cut = len(lines) - len(kept)
    return f"{fence}{language}\n{body}{fence}\n\n" + f"_Cut to fit: {counted(cut, 'more line')}._\n\n" * bool(
        cut
    )


def _graph(diff: Diff, dag_id: str, changes: Sequence[Change]) -> str:
    old, new = diff.pairs[dag_id]
    if new is None:
        return ""
    picture, tasks, edges = changed_part(old, new, changes)
    if not picture.nodes:
        return ""
    missing = [counted(n, noun) for n, noun in ((tasks, "changed task"), (edges, "changed edge")) if n]
    remark = f"_Not drawn: {' and '.join(missing)}._\n\n" if missing else ""
    if any(change.profiles and dag_id in change.dags for change in diff.changes):
        remark += f"_Drawn as it is in the profile {_span(diff.drawn_in[dag_id])}._\n\n"
    return f"```mermaid\n{mermaid_view.render(picture)}```\n\n{remark}"


def _span(text: str) -> str:
    ticks = "`" * (_longest_run(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _size(text: str) -> int:
    return len(text.encode())
