"""The nearest names to a misspelt one."""

from __future__ import annotations

from collections.abc import Iterable

from leoflow_shim.core.problems import Advice, Rename


def did_you_mean(
    name: str, known: Iterable[str], otherwise: str, count: int = 1, *, in_code: bool = False
) -> str:
    nearest = nearest_names(name, known, count, in_code=in_code)
    return suggestion(name, *nearest) if nearest else otherwise


def nearest_names(name: str, known: Iterable[str], count: int = 1, *, in_code: bool = False) -> list[str]:
    """A name `in_code` has many neighbours, so its match must be closer, and case counts."""
    import difflib

    fold = str if in_code else str.casefold
    candidates = {fold(candidate): candidate for candidate in sorted(known)}
    nearest = difflib.get_close_matches(fold(name), candidates, count, 0.7 if in_code else 0.6)
    return [candidates[match] for match in nearest]


def suggestion(written: str, *meant: str) -> Advice:
    choices = " or ".join(f"`{name}`" for name in meant)
    return Advice(f"did you mean {choices}?", [Rename(written, name) for name in meant])
