"""A call in the file that is being rewritten, with what is certain about it on every path."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from leoflow_compiler.tools.fix.dicts import UnreadableDict, entries_of
from leoflow_compiler.tools.fix.family import Family
from leoflow_compiler.tools.fix.source import SourceText, Unreadable


class Call(NamedTuple):
    source: SourceText
    family: Family
    node: cst.Call
    # The same call in `family.own`.
    syntax: ast.Call
    # The dotted name of what is called, if an import gives it.
    callee: str | None

    @property
    def keywords(self) -> dict[str, cst.Arg]:
        return {argument.keyword.value: argument for argument in self.node.args if argument.keyword}

    def value(self, keyword: str) -> ast.expr:
        return next(one.value for one in self.syntax.keywords if one.arg == keyword)

    def unpacked(self) -> set[str] | None:
        """The keywords that `**` may add on some path, or None if it may add any."""
        keys: set[str] = set()
        for keyword in self.syntax.keywords:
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


def calls_in(source: SourceText, family: Family, callees: dict[cst.BaseExpression, str]) -> Iterator[Call]:
    """The two trees hold the same calls, which close in the same order."""
    nodes = sorted(source.all(cst.Call), key=lambda node: source.span(node)[1])
    syntaxes = sorted(family.own.all(ast.Call), key=lambda node: (node.end_lineno, node.end_col_offset))
    if len(nodes) != len(syntaxes):
        raise Unreadable
    for node, syntax in zip(nodes, syntaxes, strict=True):
        call = Call(source, family, node, syntax, callees.get(node.func))
        if list(call.keywords) != [keyword.arg for keyword in syntax.keywords if keyword.arg]:
            raise Unreadable
        yield call
