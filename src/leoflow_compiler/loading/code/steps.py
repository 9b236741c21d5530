"""The graph that tracing builds, and what is read from it."""

from __future__ import annotations

from dataclasses import dataclass, field

from leoflow_compiler.loading.code.digests import digest_of
from leoflow_compiler.loading.code.mentions import Mentions
from leoflow_compiler.loading.code.pieces import FedFile, NamedValue, Piece


@dataclass(eq=False)
class Step:
    """An object, a piece of source or a file, with what it leads to."""

    pieces: list[Piece] = field(default_factory=list)
    values: list[NamedValue] = field(default_factory=list)
    files: list[FedFile] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    # Stands for its own content in a fingerprint.
    label: str = ""
    leads_to: list[Step] = field(default_factory=list)
    mentions: list[Mentions] = field(default_factory=list)
    # The function, class or module that it was made from.
    code: object = None


def reached(steps: list[Step], *, past_pieces: bool = True) -> list[Step]:
    found = list(dict.fromkeys(steps))
    seen = set(found)
    for step in found:
        if step.pieces and not past_pieces:
            continue
        for following in step.leads_to:
            if following not in seen:
                seen.add(following)
                found.append(following)
    return found


def nearest_pieces(steps: list[Step]) -> list[Piece]:
    """The code that these are or hold, without what that code uses."""
    pieces: list[Piece] = []
    for step in reached(steps, past_pieces=False):
        pieces += step.pieces
    return list(dict.fromkeys(pieces))


def fingerprint_of(starts: list[Step], steps: list[Step]) -> str:
    """The edges count too, so that it moves when two names swap what they stand for."""
    number_of = {step: str(number) for number, step in enumerate(steps)}
    lines = []
    for step in [Step(leads_to=starts), *steps]:
        lines.append(" ".join([step.label, *map(number_of.__getitem__, step.leads_to)]))
    return digest_of(*lines)
