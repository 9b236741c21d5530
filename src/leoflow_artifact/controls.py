"""The characters that no output holds raw, since a terminal or an editor would act on them."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable

# Controls, invisible marks such as those that reverse text, and line separators.
_CATEGORIES = frozenset({"Cc", "Cf", "Zl", "Zp"})
# Line feeds and tabs lay the output out, so they stay.
_CANDIDATE = re.compile(r"[^\n\t -~]")


def spelt_out(text: str) -> str:
    """With each control character as Python would write it, such as `\\x1b`."""
    return _replaced(text, ascii)


def escaped_in_json(text: str) -> str:
    """A JSON document with the same value, in which each control character is an escape."""
    if text.isascii() and "\x7f" not in text:
        return text
    return _replaced(text, json.dumps)


def has_controls(text: str) -> bool:
    return spelt_out(text) != text


def _replaced(text: str, quote: Callable[[str], str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        if unicodedata.category(found[0]) in _CATEGORIES:
            return quote(found[0])[1:-1]
        return found[0]

    return _CANDIDATE.sub(replacement, text)
