"""What a rewrite is made of."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from leoflow_compiler.tools.fix.calls import Call
from leoflow_compiler.tools.fix.source import Argument, Imported


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


@dataclass(eq=False)
class Migration:
    """Edits that make sense only together, such as an import and the uses of its name."""

    splices: list[Splice] = field(default_factory=list)
    removed: list[Argument] = field(default_factory=list)
    appended: list[tuple[ast.Call, str]] = field(default_factory=list)
    # Its new text holds their old text, so no other edit can be made inside them.
    copied: list[ast.AST] = field(default_factory=list)
    # All that is imported in each one's place, itself included if it stays.
    imports: dict[ast.alias, list[Imported]] = field(default_factory=dict)
    # Further imports, each with the one that it is to follow.
    needed: list[tuple[ast.alias, Imported]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())


# Has a change import a dotted name for use in a call, and gives its name in the file.
Importer: TypeAlias = Callable[[Migration, Call, str], str]


class Left(NamedTuple):
    """An old spelling that stays, whether or not evaluation came by it."""

    node: ast.AST
    name: str
    problem: str
    reason: str


class Manual(Exception):
    """A spelling that is left to a person. Its text is the reason."""
