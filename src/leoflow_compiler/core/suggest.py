"""The nearest name to a misspelt one."""

from __future__ import annotations

from collections.abc import Iterable


def did_you_mean(name: str, known: Iterable[str], otherwise: str) -> str:
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f"did you mean `{by_folded[nearest[0]]}`?" if nearest else otherwise
