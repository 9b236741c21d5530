"""What libcst finds in a file, as plain data. Every place is an offset in the file's text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

Stretch: TypeAlias = tuple[int, int]
LINE_END = re.compile(r"\r\n?|\n")


class Item(NamedTuple):
    """An argument of a call, or an imported name."""

    whole: Stretch
    # With its parentheses, and without its keyword.
    value: Stretch
    # The end of the comma that follows it, or its own end.
    past_comma: int


@dataclass
class ScopeFacts:
    """About the names that were asked for. A scope is a number."""

    # By the start of the import statement and the name.
    imported_in: dict[tuple[int, str], int] = field(default_factory=dict)
    # Each scope and name that something other than an import assigns.
    assigned: set[tuple[int, str]] = field(default_factory=set)
    # The scopes from which each name may take its value, by its start.
    homes: dict[int, set[int]] = field(default_factory=dict)


@dataclass
class Syntax:
    """Of the parts that were read so far. Expressions go by their start and end, all else by its start."""

    # Without their own parentheses, unless they are tuples or generators.
    expressions: dict[Stretch, Stretch] = field(default_factory=dict)
    # The last name of each attribute.
    attributes: dict[Stretch, Stretch] = field(default_factory=dict)
    arguments: dict[Stretch, list[Item]] = field(default_factory=dict)
    # Each argument, with its keyword if it has one.
    keywords: dict[int, Stretch] = field(default_factory=dict)
    # From the `@`, by the decorator's expression.
    decorators: dict[Stretch, Stretch] = field(default_factory=dict)
    imports: dict[int, Stretch] = field(default_factory=dict)
    # The module that each `from` names.
    modules: dict[int, Stretch] = field(default_factory=dict)
    aliases: dict[int, Item] = field(default_factory=dict)
    comments: dict[int, str] = field(default_factory=dict)
    # The fields of f-strings that print their own text, as `{name=}` does.
    printed: list[Stretch] = field(default_factory=list)


class Unreadable(Exception):
    """The file's text can't be edited with certainty."""


def line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in LINE_END.finditer(text))]
