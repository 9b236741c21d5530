"""A call in the file that is being rewritten, with what is certain about it on every path."""

from __future__ import annotations

import ast
from typing import NamedTuple

from leoflow_compiler.tools.fix.dicts import UnreadableDict, entries_of
from leoflow_compiler.tools.fix.family import Family
from leoflow_compiler.tools.fix.source import SourceText


class Call(NamedTuple):
    source: SourceText
    family: Family
    node: ast.Call
    # The dotted name of what is called, if an import gives it.
    callee: str | None

    @property
    def keywords(self) -> dict[str, ast.keyword]:
        return {keyword.arg: keyword for keyword in self.node.keywords if keyword.arg}

    def value(self, keyword: str) -> ast.expr:
        return self.keywords[keyword].value

    def unpacked(self) -> set[str] | None:
        """The keywords that `**` may add on some path, or None if it may add any."""
        keys: set[str] = set()
        for keyword in self.node.keywords:
            if keyword.arg is None:
                try:
                    keys.update(entries_of(self.family, self.family.own, keyword.value))
                except UnreadableDict:
                    return None
        return keys

    def may_unpack(self, names: set[str]) -> bool:
        keys = self.unpacked()
        return keys is None or not keys.isdisjoint(names)

    def has_effects(self, keyword: str) -> bool:
        """Whether to evaluate the argument may do more than give its value."""
        acting = ast.Call | ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom
        return any(isinstance(node, acting) for node in ast.walk(self.value(keyword)))
