"""A Python file's text, and where each node of its syntax tree stands in it."""

from __future__ import annotations

import ast
import bisect
import io
import re
import tokenize
from typing import Any, TypeAlias

from leoflow_compiler.tools.fix.scopes import Imported, Scopes
from leoflow_compiler.tools.fix.tree import Tree

ImportStatement: TypeAlias = ast.Import | ast.ImportFrom
Argument: TypeAlias = ast.keyword | ast.expr
_LINE_END = re.compile(r"\r\n?|\n")
# What may stand between two tokens.
_GAP = re.compile(r"(?:[\s\\]|#[^\r\n]*)*")


class Unreadable(Exception):
    """The file's text can't be edited with certainty."""


class SourceText:
    """One parsed file. It is never modified: edits are splices at offsets in `text`."""

    def __init__(self, tree: Tree) -> None:
        try:
            self.encoding = tokenize.detect_encoding(io.BytesIO(tree.data).readline)[0]
            self.text = tree.data.decode(self.encoding)
        except (SyntaxError, UnicodeError) as error:
            raise Unreadable from error
        if self.text.encode(self.encoding) != tree.data:
            raise Unreadable
        self.tree = tree
        self.parents = tree.parents
        self._lines = _LINE_END.split(self.text)
        self._line_starts = [0, *(end.end() for end in _LINE_END.finditer(self.text))]
        self.newline = self.after(0)[1] or "\n"
        self.imports: dict[ast.alias, Imported] = {}
        self.stars: list[ast.alias] = []
        for alias in sorted(tree.all(ast.alias), key=self.span):
            if alias.name == "*":
                self.stars.append(alias)
            else:
                self.imports[alias] = Imported(module_of(self.statement_of(alias)), alias.name, alias.asname)
        self.scopes = Scopes(tree, self.imports)

    def statement_of(self, alias: ast.alias) -> ImportStatement:
        statement = self.parents[alias]
        assert isinstance(statement, ImportStatement)
        return statement

    def place(self, node: ast.AST) -> tuple[int, int]:
        """Line and column, as a diagnostic counts them."""
        line: int = vars(node)["lineno"]
        return line, self._offset(line, vars(node)["col_offset"]) - self._line_starts[line - 1] + 1

    def span(self, node: ast.AST) -> tuple[int, int]:
        """Offsets in the text, without the node's own parentheses or comma."""
        at: dict[str, Any] = vars(node)
        start = self._offset(at["lineno"], at["col_offset"])
        end = self._offset(at["end_lineno"], at["end_col_offset"])
        # Python 3.11 misplaces some of the names in an f-string.
        if isinstance(node, ast.Name) and self.text[start:end] != node.id:
            raise Unreadable
        return start, end

    def name_span(self, node: ast.keyword | ast.Attribute) -> tuple[int, int]:
        start, end = self.span(node)
        if isinstance(node, ast.Attribute):
            return end - len(node.attr), end
        return start, start + len(node.arg or "")

    def code(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def arguments(self, call: ast.Call) -> list[Argument]:
        """In the order in which they are written."""
        found: list[Argument] = [*call.args, *call.keywords]
        return sorted(found, key=lambda one: (one.lineno, one.col_offset))

    def item_span(self, item: Argument | ast.alias) -> tuple[int, int]:
        """That of an argument with its parentheses, or of an imported name."""
        call = self.parents[item]
        if not isinstance(item, ast.expr) or not isinstance(call, ast.Call):
            return self.span(item)
        arguments = self.arguments(call)
        index = arguments.index(item)
        previous = arguments[index - 1] if index else call.func
        opener = self.next_token(self._past_parentheses(previous, call))
        return self.next_token(opener + 1), self._past_parentheses(item, call)

    def value_code(self, argument: Argument) -> str:
        """With its parentheses."""
        start, end = self.item_span(argument)
        if isinstance(argument, ast.keyword):
            start = self.next_token(self.next_token(self.name_span(argument)[1]) + 1)
        return self.text[start:end]

    def next_token(self, offset: int) -> int:
        gap = _GAP.match(self.text, offset)
        assert gap
        return gap.end()

    def before(self, offset: int) -> str:
        """The part of its line that precedes an offset."""
        line = bisect.bisect_right(self._line_starts, offset) - 1
        return self.text[self._line_starts[line] : offset]

    def after(self, offset: int) -> tuple[str, str]:
        """The rest of its line, and the line's end."""
        end = _LINE_END.search(self.text, offset)
        return (self.text[offset : end.start()], end[0]) if end else (self.text[offset:], "")

    def _past_parentheses(self, node: ast.AST, call: ast.Call) -> int:
        end, closing = self.span(node)[1], self.span(call)[1] - 1
        while (token := self.next_token(end)) < closing and self.text[token] == ")":
            end = token + 1
        return end

    def _offset(self, line: int, column: int) -> int:
        """`ast` counts columns in bytes of UTF-8."""
        text = self._lines[line - 1]
        if not text.isascii():
            column = len(text.encode()[:column].decode(errors="ignore"))
        return self._line_starts[line - 1] + column


def module_of(statement: ImportStatement) -> str | None:
    if isinstance(statement, ast.Import):
        return None
    return "." * statement.level + (statement.module or "")
