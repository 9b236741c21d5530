"""Lengths of time, as messages give them."""

from __future__ import annotations

from leoflow_compiler.core.plurals import counted

MINUTE, HOUR, DAY = 60, 3600, 86400


def spoken(seconds: float) -> str:
    """In the largest unit that loses nothing."""
    for length, unit in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds and seconds % length == 0:
            return counted(int(seconds // length), unit)
    return counted(seconds, "second")


def every(seconds: float) -> str:
    return f"every {spoken(seconds).removeprefix('1 ')}"
