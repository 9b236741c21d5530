"""Putting users' text on a terminal: harmless, measured, and in colour where that is wanted."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from typing import TextIO, TypeAlias

from leoflow_artifact.controls import spelt_out
from leoflow_compiler.tools.report.streams import unguarded

# Text, and its style in rich's words.
Piece: TypeAlias = tuple[str, str]


def harmless(text: str) -> str:
    """One line, in which whatever a terminal would act on is spelt out."""
    if text.isprintable():
        return text
    line = spelt_out(text).replace("\t", "    ").replace("\n", "\\n")
    # A file's name may hold lone surrogates.
    return line.encode(errors="backslashreplace").decode()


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

    styled = Text.assemble(*((spelt_out(text), style) for text, style in pieces))
    Console(file=unguarded(stream)).print(styled, end="", soft_wrap=True)
