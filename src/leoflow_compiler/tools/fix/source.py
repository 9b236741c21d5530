"""A Python file's text, and where libcst finds each node of it."""

from __future__ import annotations

import ast
import bisect
import io
import re
import tokenize
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias, TypeVar

from leoflow_compiler.tools.fix.syntax import LINE_END, Item, Stretch, Syntax, Unreadable, line_starts
from leoflow_compiler.tools.fix.tree import Tree

ImportStatement: TypeAlias = ast.Import | ast.ImportFrom
Argument: TypeAlias = ast.keyword | ast.expr
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_COMMENT_SIGN = re.compile("#")


class Imported(NamedTuple):
    """`from module import name as alias`, or with no module, `import name as alias`."""

    module: str | None
    name: str
    alias: str | None = None

    @staticmethod
    def of(dotted: str, local: str) -> Imported:
        module, _, name = dotted.rpartition(".")
        return Imported(module or None, name, None if local == name else local)

    @property
    def path(self) -> str:
        return f"{self.module}.{self.name}" if self.module else self.name

    @property
    def local(self) -> str:
        return self.alias or self.name.partition(".")[0]

    @property
    def meaning(self) -> str:
        """What the local name refers to: `import a.b` binds `a`."""
        return self.path if self.module or self.alias else self.local

    @property
    def clause(self) -> str:
        return f"{self.name} as {self.alias}" if self.alias else self.name


class SourceText:
    """One file. It is never modified: edits are splices at the offsets in `text` that libcst gives.

    libcst is given only the expressions and imports that are asked about. A method that gives offsets raises
    Unreadable if it doesn't find the node where `ast` did.
    """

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
        self._lines = LINE_END.split(self.text)
        self._line_starts = line_starts(self.text)
        self.newline = self.after(0)[1] or "\n"
        self.imports: dict[ast.alias, Imported] = {}
        self.stars: list[ast.alias] = []
        for alias in sorted(tree.all(ast.alias), key=self.place):
            if alias.name == "*":
                self.stars.append(alias)
            else:
                self.imports[alias] = Imported(module_of(self.statement_of(alias)), alias.name, alias.asname)
        self._syntax = Syntax()

    def statement_of(self, alias: ast.alias) -> ImportStatement:
        statement = self.parents[alias]
        assert isinstance(statement, ImportStatement)
        return statement

    def meanings(self, name: str) -> set[str | None]:
        """All that the name stands for, anywhere in the file. None is anything but an import."""
        found: set[str | None] = set()
        for binder in self.tree.binders[name]:
            found.add(self.imports[binder].meaning if isinstance(binder, ast.alias) else None)
        return found

    def start(self, node: ast.AST) -> int:
        return self._offset(vars(node)["lineno"], vars(node)["col_offset"])

    def place(self, node: ast.AST) -> tuple[int, int]:
        """Line and column, as a diagnostic counts them."""
        line = vars(node)["lineno"]
        return line, self._column(line, vars(node)["col_offset"]) + 1

    def span(self, node: ast.AST) -> Stretch:
        """Without the node's own parentheses or comma. Of a parameter, only the name."""
        if isinstance(node, ast.alias | ast.Starred):
            return self.item(node).whole
        if isinstance(node, ast.keyword):
            return self._located(self._syntax.keywords, self.start(node), node)
        if isinstance(node, ImportStatement):
            return self._located(self._syntax.imports, self.start(node), node)
        return self._located(self._syntax.expressions, self._bounds(node), node)

    def name_span(self, node: ast.keyword | ast.Attribute) -> Stretch:
        if isinstance(node, ast.Attribute):
            return self._located(self._syntax.attributes, self._bounds(node), node)
        start = self.span(node)[0]
        return start, start + len(node.arg or "")

    def module_span(self, statement: ast.ImportFrom) -> Stretch:
        return self._located(self._syntax.modules, self.start(statement), statement)

    def decorator_span(self, decorator: ast.expr) -> Stretch:
        """`ast` doesn't say where the `@` is, so this takes the whole file."""
        return self._located(self._syntax.decorators, self._bounds(decorator), self.tree.root)

    def code(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def arguments(self, call: ast.Call) -> list[Argument]:
        """In the order in which they are written."""
        found: list[Argument] = [*call.args, *call.keywords]
        return sorted(found, key=lambda one: (one.lineno, one.col_offset))

    def item(self, node: Argument | ast.alias) -> Item:
        if isinstance(node, ast.alias):
            return self._located(self._syntax.aliases, self.start(node), self.statement_of(node))
        call = self.parents[node]
        assert isinstance(call, ast.Call)
        items = self._located(self._syntax.arguments, self._bounds(call), call)
        return items[self.arguments(call).index(node)]

    def value_code(self, argument: Argument) -> str:
        """With its parentheses."""
        start, end = self.item(argument).value
        return self.text[start:end]

    def comments(self, start: int, end: int) -> list[str]:
        """The stretch must lie inside one node that was located."""
        signs = [sign.start() for sign in _COMMENT_SIGN.finditer(self.text, start, end)]
        return [self._syntax.comments[sign] for sign in signs if sign in self._syntax.comments]

    def is_printed(self, node: ast.AST) -> bool:
        """Whether an f-string with `=` prints its text."""
        offset = self.span(node)[0]
        return any(start <= offset < end for start, end in self._syntax.printed)

    def before(self, offset: int) -> str:
        """The part of its line that precedes an offset."""
        line = bisect.bisect_right(self._line_starts, offset) - 1
        return self.text[self._line_starts[line] : offset]

    def after(self, offset: int) -> tuple[str, str]:
        """The rest of its line, and the line's end."""
        end = LINE_END.search(self.text, offset)
        return (self.text[offset : end.start()], end[0]) if end else (self.text[offset:], "")

    def _located(self, table: Mapping[_Key, _Value], key: _Key, holder: ast.AST) -> _Value:
        """An entry of one of the syntax's tables, which is there once libcst has read `holder`."""
        if key not in table:
            # A project with nothing to rewrite doesn't pay for the import of libcst.
            from leoflow_compiler.tools.fix.parsing import read_into

            read_into(self._syntax, *self._as_module(holder))
        return located(table, key)

    def _as_module(self, node: ast.AST) -> tuple[str, int]:
        """Code that holds the node and parses by itself, with the offset at which it would start."""
        if node is self.tree.root:
            return self.text, 0
        for above in self.tree.ancestors(node):
            if isinstance(above, ast.JoinedStr):
                node = above
        start, end = self._bounds(node)
        code = self.text[start:end]
        if isinstance(node, ast.stmt):
            return code, start
        if isinstance(node, ast.keyword):
            return f"_({code})", start - 2
        return f"({code})", start - 1

    def _bounds(self, node: ast.AST) -> Stretch:
        start = self.start(node)
        if isinstance(node, ast.arg):
            return start, start + len(node.arg)
        return start, self._offset(vars(node)["end_lineno"], vars(node)["end_col_offset"])

    def _offset(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + self._column(line, column)

    def _column(self, line: int, column: int) -> int:
        """`ast` counts columns in bytes of UTF-8."""
        text = self._lines[line - 1]
        if not text.isascii():
            column = len(text.encode()[:column].decode(errors="ignore"))
        return column


def located(table: Mapping[_Key, _Value], key: _Key) -> _Value:
    """The two parsers may disagree: Python 3.11 misplaces some of the names in an f-string."""
    if key not in table:
        raise Unreadable
    return table[key]


def module_of(statement: ImportStatement) -> str | None:
    if isinstance(statement, ast.Import):
        return None
    return "." * statement.level + (statement.module or "")
