"""The nearest names to a misspelt one."""

from __future__ import annotations

import re
from collections.abc import Iterable


def did_you_mean(
    name: str, known: Iterable[str], otherwise: str, count: int = 1, *, in_code: bool = False
) -> str:
    """A name `in_code` has many neighbours, so its match must be closer, and case counts."""
    import difflib

    fold = str if in_code else str.casefold
    candidates = {fold(candidate): candidate for candidate in sorted(known)}
    nearest = difflib.get_close_matches(fold(name), candidates, count, 0.7 if in_code else 0.6)
    if not nearest:
        return otherwise
    choices = " or ".join(f"`{candidates[match]}`" for match in nearest)
    return f"did you mean {choices}?"


def suggestions_in(help: str) -> list[str]:
    """The names that `did_you_mean` put into a help text."""
    found = re.search(r"did you mean ((?:`[^`]+`(?: or )?)+)\?", help)
    return re.findall(r"`([^`]+)`", found[1]) if found else []
