"""What stands in a message for text that was taken out."""

from __future__ import annotations

import re

HIDDEN = re.compile(r"<hidden: from [^<>]*>|\*\*\*")


def placeholder(origin: str) -> str:
    return f"<hidden: from {origin}>"


def could_be(redacted: str, original: str) -> bool:
    """Whether the first message may be the second with secrets taken out."""
    first, *rest = HIDDEN.split(redacted)
    if not original.startswith(first):
        return False
    position = len(first)
    for part in rest[:-1]:
        found = original.find(part, position)
        if found < 0:
            return False
        position = found + len(part)
    return original[position:].endswith(rest[-1]) if rest else original == first
