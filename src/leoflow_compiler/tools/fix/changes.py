"""What a rewrite is made of."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import libcst as cst

from leoflow_compiler.tools.fix.source import Imported


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


@dataclass(eq=False)
class Migration:
    """Edits that make sense only together, such as an import and the uses of its name."""

    splices: list[Splice] = field(default_factory=list)
    removed: list[cst.Arg] = field(default_factory=list)
    appended: list[tuple[cst.Call, str]] = field(default_factory=list)
    # Its new text holds their old text, so no other edit can be made inside them.
    copied: list[cst.CSTNode] = field(default_factory=list)
    # All that is imported in each one's place, itself included if it stays.
    imports: dict[cst.ImportAlias, list[Imported]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return any(vars(self).values())


class Left(NamedTuple):
    """An old spelling that stays, whether or not evaluation came by it."""

    node: cst.CSTNode
    name: str
    problem: str
    reason: str


class Manual(Exception):
    """A spelling that is left to a person. Its text is the reason."""
