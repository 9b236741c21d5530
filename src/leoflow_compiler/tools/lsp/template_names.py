"""Finds a name in the Jinja of a text."""

from __future__ import annotations

import re

from leoflow_shim.core.problems import Rename

_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)


def places_in_jinja(source: str, start: int, end: int, rename: Rename) -> list[tuple[int, int]]:
    """Each use of the written name between two offsets. None if it stands for different things there."""
    word = re.compile(rf"{re.escape(rename.meant)}(?!\w)|(?<!\w)({re.escape(rename.written)})(?!\w)")
    places = []
    roles = set()
    for braces in _JINJA.finditer(source, start, end):
        for found in word.finditer(source, *braces.span()):
            if found[1]:
                places.append(found.span())
                # An attribute or a quoted key, as opposed to a variable.
                roles.add(source[found.start() - 1] in ".'\"")
    return places if len(roles) == 1 else []
