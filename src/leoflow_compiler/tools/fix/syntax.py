"""What libcst finds in a file, as plain data that can leave the process which parsed it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

# A line from 1, and a column in characters from 0.
Point: TypeAlias = tuple[int, int]
# Offsets in the text.
Stretch: TypeAlias = tuple[int, int]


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
    imported_in: dict[tuple[Point, str], int] = field(default_factory=dict)
    # Each scope and name that something other than an import assigns.
    assigned: set[tuple[int, str]] = field(default_factory=set)
    # The scopes from which each name may take its value, by its start.
    homes: dict[Point, set[int]] = field(default_factory=dict)


@dataclass
class Syntax:
    """Expressions go by their start and end, and all else by its start."""

    # Without their own parentheses, unless they are tuples or generators.
    expressions: dict[tuple[Point, Point], Stretch] = field(default_factory=dict)
    # The last name of each attribute.
    attributes: dict[tuple[Point, Point], Stretch] = field(default_factory=dict)
    arguments: dict[tuple[Point, Point], list[Item]] = field(default_factory=dict)
    # From the `@`, by the decorator's expression.
    decorators: dict[tuple[Point, Point], Stretch] = field(default_factory=dict)
    parameters: dict[Point, Stretch] = field(default_factory=dict)
    imports: dict[Point, Stretch] = field(default_factory=dict)
    # The module that each `from` names.
    modules: dict[Point, Stretch] = field(default_factory=dict)
    aliases: dict[Point, Item] = field(default_factory=dict)
    comments: list[Stretch] = field(default_factory=list)
    # The fields of f-strings that print their own text, as `{name=}` does.
    printed: list[Stretch] = field(default_factory=list)
    scopes: ScopeFacts = field(default_factory=ScopeFacts)


class Request(NamedTuple):
    text: str
    line_starts: list[int]
    # The names whose scopes are to be resolved.
    names: frozenset[str]


class Unparsed(Exception):
    """The answer takes libcst, which hasn't read this file yet."""


class Unreadable(Exception):
    """The file's text can't be edited with certainty."""
