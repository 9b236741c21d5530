"""Reads code with libcst. It is slow to import and to run, so only the parts that change come here."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import TypeAlias

import libcst as cst
from libcst import metadata

from leoflow_compiler.tools.fix.syntax import Item, ScopeFacts, Stretch, Syntax, Unreadable, line_starts

_Positions: TypeAlias = Mapping[cst.CSTNode, metadata.CodeRange]


def read_into(syntax: Syntax, code: str, start: int) -> None:
    """Add what this code holds. It stands at the offset `start` of its file."""
    with _as_unreadable():
        _Reader(code, start, _positions_in(code), syntax).read()


def scopes_in(text: str, names: Collection[str]) -> ScopeFacts:
    """This takes a whole file, and longer than all the rest. Few files need it."""
    with _as_unreadable():
        wrapper = metadata.MetadataWrapper(cst.parse_module(text), unsafe_skip_copy=True)
        reader = _Reader(text, 0, wrapper.resolve(metadata.PositionProvider), Syntax())
        return reader.scope_facts(wrapper.resolve(metadata.ScopeProvider), names)


@contextlib.contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError) as error:
        raise Unreadable from error


@lru_cache(maxsize=64)
def _positions_in(code: str) -> _Positions:
    """The same import or name is rewritten in many places."""
    wrapper = metadata.MetadataWrapper(cst.parse_module(code), unsafe_skip_copy=True)
    return wrapper.resolve(metadata.PositionProvider)


class _Reader:
    """The positions hold every node, which saves a walk of the tree."""

    def __init__(self, code: str, start: int, positions: _Positions, syntax: Syntax) -> None:
        self._positions = positions
        self._line_starts = [start + offset for offset in line_starts(code)]
        self._syntax = syntax

    def read(self) -> None:
        syntax = self._syntax
        for node in self._positions:
            if isinstance(node, cst.BaseExpression):
                self._note_expression(node)
            elif type(node) is cst.Comment:
                syntax.comments[self._start(node)] = node.value
            elif type(node) is cst.Decorator:
                syntax.decorators[self._key(node.decorator)] = self._stretch(node)
            elif type(node) is cst.FormattedStringExpression and node.equal:
                syntax.printed.append(self._stretch(node))
            elif type(node) is cst.Import or type(node) is cst.ImportFrom:
                self._note_import(node)

    def scope_facts(
        self, scopes: Mapping[cst.CSTNode, metadata.Scope | None], names: Collection[str]
    ) -> ScopeFacts:
        facts = ScopeFacts()
        for scope in set(scopes.values()):
            for assignment in scope.assignments if scope else ():
                if assignment.name not in names:
                    continue
                if isinstance(assignment, metadata.ImportAssignment):
                    facts.imported_in[self._start(assignment.node), assignment.name] = id(scope)
                else:
                    facts.assigned.add((id(scope), assignment.name))
        for node, scope in scopes.items():
            # A name in a quoted annotation has no position.
            if type(node) is cst.Name and node.value in names and scope and node in self._positions:
                facts.homes[self._start(node)] = _homes(scope, node.value)
        return facts

    def _note_expression(self, node: cst.BaseExpression) -> None:
        key = self._key(node)
        self._syntax.expressions[key] = key
        if type(node) is cst.Attribute:
            self._syntax.attributes[key] = self._stretch(node.attr)
        elif type(node) is cst.Call:
            self._syntax.arguments[key] = items = list(map(self._argument, node.args))
            for item in items:
                self._syntax.keywords[item.whole[0]] = item.whole

    def _argument(self, argument: cst.Arg) -> Item:
        value = self._stretch(argument.value)
        if argument.value.lpar:
            value = self._stretch(argument.value.lpar[0])[0], self._stretch(argument.value.rpar[-1])[1]
        return self._item((self._stretch(argument)[0], value[1]), value, argument.comma)

    def _note_import(self, statement: cst.Import | cst.ImportFrom) -> None:
        start = self._start(statement)
        self._syntax.imports[start] = self._stretch(statement)
        if isinstance(statement, cst.ImportFrom):
            parts = [self._stretch(part) for part in (*statement.relative, statement.module) if part]
            self._syntax.modules[start] = parts[0][0], parts[-1][1]
        for alias in () if isinstance(statement.names, cst.ImportStar) else statement.names:
            last = alias.asname.name if alias.asname else alias.name
            whole = self._stretch(alias.name)[0], self._stretch(last)[1]
            self._syntax.aliases[self._start(alias.name)] = self._item(whole, whole, alias.comma)

    def _item(self, whole: Stretch, value: Stretch, comma: cst.Comma | cst.MaybeSentinel) -> Item:
        return Item(whole, value, self._stretch(comma)[1] if isinstance(comma, cst.Comma) else whole[1])

    def _key(self, node: cst.BaseExpression) -> Stretch:
        """As `ast` bounds the expression."""
        if node.lpar and isinstance(node, cst.Tuple | cst.GeneratorExp):
            return self._start(node.lpar[-1]), self._end(node.rpar[0])
        return self._stretch(node)

    def _start(self, node: cst.CSTNode) -> int:
        return self._offset(self._positions[node].start)

    def _end(self, node: cst.CSTNode) -> int:
        return self._offset(self._positions[node].end)

    def _stretch(self, node: cst.CSTNode) -> Stretch:
        return self._start(node), self._end(node)

    def _offset(self, position: metadata.CodePosition) -> int:
        return self._line_starts[position.line - 1] + position.column


def _homes(scope: metadata.Scope, name: str) -> set[int]:
    assignments = set(scope[name])
    # A class's body reads the outer name until it has set its own.
    if isinstance(scope, metadata.ClassScope):
        assignments |= scope.parent[name]
    return {id(one.scope) for one in assignments if isinstance(one, metadata.Assignment)}
