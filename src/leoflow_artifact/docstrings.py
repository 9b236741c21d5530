"""Docstrings in one spelling, whatever the indentation, the formatter or the version of Python."""

from __future__ import annotations

import inspect


def normal_docstring(text: str) -> str:
    stripped = "\n".join(line.rstrip() for line in text.split("\n"))
    # Twice, since dropping a blank first line can leave an indentation that Python 3.13 would remove.
    return inspect.cleandoc(inspect.cleandoc(stripped))
