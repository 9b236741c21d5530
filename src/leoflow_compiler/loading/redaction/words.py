"""Text as words, to tell what is already public from what may come from a secret."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from pathlib import Path

from leoflow_compiler.core.paths import COMPILING_PACKAGES, PACKAGES_FOLDER

_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|[nrt])")
_WORD = re.compile(r"[^\W\d_]+|\d+")


def words_of(text: str) -> list[str]:
    """Runs of letters and runs of digits, in lower case."""
    return _WORD.findall(_ESCAPE.sub(" ", text).lower())


@lru_cache(maxsize=512)
def words_in_source(text: str) -> frozenset[str]:
    """Kept, since a project's files share their helpers."""
    return frozenset(words_of(text.lower()))


@cache
def own_words() -> frozenset[str]:
    """Every word that leoflow's messages can be made of."""
    home = Path(PACKAGES_FOLDER)
    words: set[str] = set()
    for package in COMPILING_PACKAGES:
        for file in (home / package).rglob("*.py"):
            words.update(words_of(file.read_text(encoding="utf-8")))
    return frozenset(words)
