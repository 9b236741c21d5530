"""Reads files with libcst. It is slow to import and to run, so only a file that needs it comes here."""

from __future__ import annotations

import multiprocessing
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor

import libcst as cst
from libcst import metadata

from leoflow_compiler.pipeline.pool import cores
from leoflow_compiler.tools.fix.syntax import Item, Point, Request, ScopeFacts, Stretch, Syntax

# With fewer characters than this, to start processes takes longer than they save.
_WORTH_SHARING = 20_000


def parse_all(requests: Sequence[Request]) -> list[Syntax | None]:
    """In the same order, with None for a file that libcst can't read."""
    processes = min(cores(), len(requests))
    if processes < 2 or sum(len(request.text) for request in requests) < _WORTH_SHARING:
        return list(map(parse, requests))
    # A fork has libcst imported already.
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(parse, requests))


def parse(request: Request) -> Syntax | None:
    try:
        wrapper = metadata.MetadataWrapper(cst.parse_module(request.text), unsafe_skip_copy=True)
        reader = _Reader(wrapper.resolve(metadata.PositionProvider), request.line_starts)
        syntax = reader.read()
        # Scopes take longer than all the rest, and few files need them.
        if request.names:
            syntax.scopes = reader.scope_facts(wrapper.resolve(metadata.ScopeProvider), request.names)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        return None
    return syntax


class _Reader:
    """The positions hold every node, which saves a walk of the tree."""

    def __init__(self, positions: Mapping[cst.CSTNode, metadata.CodeRange], line_starts: list[int]) -> None:
        self._positions = positions
        self._line_starts = line_starts
        self._syntax = Syntax()

    def read(self) -> Syntax:
        syntax = self._syntax
        for node in self._positions:
            if isinstance(node, cst.BaseExpression):
                self._note_expression(node)
            elif type(node) is cst.Comment:
                syntax.comments.append(self._stretch(node))
            elif type(node) is cst.Param:
                syntax.parameters[self._start(node.name)] = self._stretch(node.name)
            elif type(node) is cst.Decorator:
                syntax.decorators[self._key(node.decorator)] = self._stretch(node)
            elif type(node) is cst.FormattedStringExpression and node.equal:
                syntax.printed.append(self._stretch(node))
            elif type(node) is cst.Import or type(node) is cst.ImportFrom:
                self._note_import(node)
        return syntax

    def scope_facts(
        self, scopes: Mapping[cst.CSTNode, metadata.Scope | None], names: frozenset[str]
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
        self._syntax.expressions[key] = self._offset(key[0]), self._offset(key[1])
        if type(node) is cst.Attribute:
            self._syntax.attributes[key] = self._stretch(node.attr)
        elif type(node) is cst.Call:
            self._syntax.arguments[key] = list(map(self._argument, node.args))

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

    def _key(self, node: cst.BaseExpression) -> tuple[Point, Point]:
        """As `ast` bounds the expression."""
        if node.lpar and isinstance(node, cst.Tuple | cst.GeneratorExp):
            return self._start(node.lpar[-1]), self._end(node.rpar[0])
        return self._start(node), self._end(node)

    def _start(self, node: cst.CSTNode) -> Point:
        start = self._positions[node].start
        return start.line, start.column

    def _end(self, node: cst.CSTNode) -> Point:
        end = self._positions[node].end
        return end.line, end.column

    def _stretch(self, node: cst.CSTNode) -> Stretch:
        return self._offset(self._start(node)), self._offset(self._end(node))

    def _offset(self, point: Point) -> int:
        return self._line_starts[point[0] - 1] + point[1]


def _homes(scope: metadata.Scope, name: str) -> set[int]:
    assignments = set(scope[name])
    # A class's body reads the outer name until it has set its own.
    if isinstance(scope, metadata.ClassScope):
        assignments |= scope.parent[name]
    return {id(one.scope) for one in assignments if isinstance(one, metadata.Assignment)}
