"""A diff for the terminal."""

from __future__ import annotations

from typing import TextIO

from leoflow_compiler.tools.diff.changes import Diff
from leoflow_compiler.tools.diff.outline import caveats, sections, verdict, what_follows
from leoflow_compiler.tools.report.terminal import Piece, write_pieces

_STYLES = {"+": "green", "-": "red", "~": "yellow"}


def write(diff: Diff, stream: TextIO) -> None:
    pieces: list[Piece] = []
    for section in sections(diff):
        pieces.append((f"{section.title}\n", "bold"))
        pieces += [(f"{line}\n", _STYLES.get(line[0], "")) for line in section.lines]
        pieces.append(("\n", ""))
    if following := what_follows(diff):
        pieces.append(("What follows\n", "bold"))
        pieces += [(f"  {line}\n", "") for line in following]
        pieces.append(("\n", ""))
    write_pieces([*pieces, *((f"{line}\n", "") for line in (verdict(diff), *caveats(diff)))], stream)
