"""Locates with libcst the tokens that a quick fix replaces. It is slow to import, so import this late."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TypeVar

import libcst as cst
from libcst import metadata
from libcst.helpers import get_full_name_for_node

from leoflow_compiler.tools.lsp.template_names import places_in_jinja
from leoflow_compiler.tools.lsp.text import Splice, Text
from leoflow_shim.core.problems import Rename

_Node = TypeVar("_Node", bound=cst.CSTNode)
# What starts a line, and can have a comment above it.
_CLAUSES = (
    cst.SimpleStatementLine,
    cst.BaseCompoundStatement,
    cst.Else,
    cst.ExceptHandler,
    cst.ExceptStarHandler,
    cst.Finally,
    cst.MatchCase,
)


@lru_cache(maxsize=1)
def _parsed(source: str) -> metadata.MetadataWrapper | None:
    try:
        wrapper = metadata.MetadataWrapper(cst.parse_module(source), unsafe_skip_copy=True)
        wrapper.resolve(metadata.PositionProvider)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        return None
    return wrapper


def tokens_of(text: Text) -> Tokens | None:
    """None if the text doesn't parse."""
    wrapper = _parsed(text.source.removeprefix("\ufeff"))
    return Tokens(text, wrapper) if wrapper else None


class Tokens:
    """One Python file. As with `fix`, an edit replaces just the tokens that libcst located."""

    def __init__(self, text: Text, wrapper: metadata.MetadataWrapper) -> None:
        self._text = text
        self._wrapper = wrapper
        self._positions = wrapper.resolve(metadata.PositionProvider)

    def statement_at(self, line: int) -> int | None:
        """The first line of the innermost statement or clause that covers a line, with its decorators."""
        firsts = []
        for node, place in self._positions.items():
            if isinstance(node, _CLAUSES):
                decorators = node.decorators if isinstance(node, cst.FunctionDef | cst.ClassDef) else ()
                first = self._positions[decorators[0]].start.line if decorators else place.start.line
                if first <= line <= place.end.line:
                    firsts.append(first)
        return max(firsts, default=None)

    def rename_in_call(self, start: int, end: int, rename: Rename) -> list[Splice]:
        """A keyword, a whole string or a name in a template; nothing if it could be more than one."""
        source, keywords = self._text.source, []
        for argument in self._within(cst.Arg, start, end):
            if argument.keyword and argument.keyword.value == rename.written:
                keywords.append(self._stretch(argument.keyword))
        strings = list(self._string_contents(start, end))
        whole = [one for one in strings if source[one[0] : one[1]].lower() == rename.written.lower()]
        in_jinja = []
        for first, last in places_in_jinja(source, start, end, rename):
            if any(opening <= first and last <= closing for opening, closing in strings):
                in_jinja.append((first, last))
        choices = [[place] for place in (*keywords, *whole)]
        if in_jinja:
            choices.append(in_jinja)
        # A finding about an argument starts at its keyword.
        if len(choices) > 1:
            choices = [places for places in choices if places[0][0] == start]
        return [Splice(*place, rename.meant) for places in choices for place in places]

    def rename_import(self, start: int, end: int, rename: Rename) -> list[Splice]:
        """A part of an import, with the uses of what it binds, or else a module's attribute."""
        for node in self._positions:
            if isinstance(node, cst.Import | cst.ImportFrom):
                first, last = self._stretch(node)
                if first <= start < last:
                    return self._rename_in_import(node, rename)
        names = [one.attr for one in self._within(cst.Attribute, start, end)]
        names = [name for name in names if name.value == rename.written]
        return [Splice(*self._stretch(names[0]), rename.meant)] if len(names) == 1 else []

    def _rename_in_import(self, statement: cst.Import | cst.ImportFrom, rename: Rename) -> list[Splice]:
        aliases = () if isinstance(statement.names, cst.ImportStar) else statement.names
        # Each token that could be the misspelt one, and the alias that has it.
        choices: list[tuple[cst.CSTNode, cst.ImportAlias | None]] = []
        if isinstance(statement, cst.ImportFrom) and statement.module:
            # Other names of the statement may be in the right module.
            if len(aliases) == 1 and get_full_name_for_node(statement.module) == rename.written:
                return [Splice(*self._stretch(statement.module), rename.meant)]
            choices += [(name, None) for name in _names_in(statement.module, rename.written)]
        for one in aliases:
            choices += [(name, one) for name in _names_in(one.name, rename.written)]
        if len(choices) != 1:
            return []
        [(token, alias)] = choices
        tokens = {token}
        if alias and not alias.asname:
            assignments = list(self._assignments())
            if token is alias.name and any(_takes(one, rename.meant) for one in assignments):
                return [Splice(*self._stretch(token), f"{rename.meant} as {rename.written}")]
            for assignment in assignments:
                if assignment.node is statement and rename.written in assignment.name.split("."):
                    for access in assignment.references:
                        tokens.update(_names_in(access.node, rename.written))
        return sorted(Splice(*self._stretch(one), rename.meant) for one in tokens if one in self._positions)

    def _assignments(self) -> Iterator[metadata.Assignment]:
        for scope in set(self._wrapper.resolve(metadata.ScopeProvider).values()):
            for assignment in scope.assignments if scope else ():
                if isinstance(assignment, metadata.Assignment):
                    yield assignment

    def _string_contents(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        for string in self._within(cst.SimpleString, start, end):
            first, last = self._stretch(string)
            yield first + len(string.prefix) + len(string.quote), last - len(string.quote)
        yield from map(self._stretch, self._within(cst.FormattedStringText, start, end))

    def _within(self, kind: type[_Node], start: int, end: int) -> Iterator[_Node]:
        for node in self._positions:
            if isinstance(node, kind):
                first, last = self._stretch(node)
                if start <= first and last <= end:
                    yield node

    def _stretch(self, node: cst.CSTNode) -> tuple[int, int]:
        place = self._positions[node]
        start = self._text.offset_at(place.start.line, place.start.column + 1)
        return start, self._text.offset_at(place.end.line, place.end.column + 1)


def _names_in(node: cst.CSTNode, name: str) -> list[cst.CSTNode]:
    """The parts of a dotted name that are this one."""
    if isinstance(node, cst.Attribute):
        return _names_in(node.value, name) + _names_in(node.attr, name)
    return [node] if isinstance(node, cst.Name) and node.value == name else []


def _takes(assignment: metadata.Assignment, name: str) -> bool:
    """Whether the file has a use of its own for a name."""
    return assignment.name == name and not isinstance(assignment, metadata.ImportAssignment)
