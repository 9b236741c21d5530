"""Putting users' text on a terminal: harmless, measured, and in colour where that is wanted."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from typing import TextIO, TypeAlias

# Text, and its style in rich's words.
Piece: TypeAlias = tuple[str, str]

# Controls, invisible marks such as those that reverse text, lone surrogates, and line separators.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


def harmless(text: str) -> str:
    """One line, in which whatever a terminal would act on is spelt out."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in _UNSAFE_CATEGORIES else character
        for character in text.replace("\t", "    ")
    )


def width(text: str) -> int:
    """In terminal cells."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me")
    )


def write_pieces(pieces: Iterable[Piece], stream: TextIO) -> None:
    if not stream.isatty() or os.environ.get("NO_COLOR"):
        stream.write("".join(text for text, _ in pieces))
        return
    from rich.console import Console
    from rich.text import Text

    Console(file=stream).print(Text.assemble(*pieces), end="", soft_wrap=True)
