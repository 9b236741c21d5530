"""The result of the analysis. It leaves the process that loaded the file, so it holds text, not trees."""

from __future__ import annotations

import ast
import copy
import functools
import sys
import warnings
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar, TypeVarTuple

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.code.outline import DEFINITIONS, FUNCTIONS, ModuleOutline
from leoflow_compiler.loading.code.trees import children_of, nodes_in

# The top level is a module's statements other than definitions and imports. A whole module stands in
# for code that can't be traced. Its settings are the statements that change a library or the process.
PieceKind = Literal["function", "class", "top level", "module", "settings"]
# A file, and the line and column of a name in it.
NameAt = tuple[str, int, int]

_More = TypeVarTuple("_More")
_Result = TypeVar("_Result")


class Source(NamedTuple):
    path: str
    text: str

    @property
    def outline(self) -> ModuleOutline:
        return _outlines.get(self) or _outline_of(self)

    def has_text(self, text: str) -> bool:
        return _is_in(text, self.text)

    def span_of(self, node: ast.AST) -> Span:
        assert isinstance(node, ast.expr | ast.stmt | ast.arg | ast.keyword | ast.alias)
        end_line = node.end_lineno or node.lineno
        start = self._character(node.lineno, node.col_offset)
        return Span(
            self.path, node.lineno, start, end_line, self._character(end_line, node.end_col_offset or 0)
        )

    def _character(self, line: int, offset: int) -> int:
        before = _lines_of(self.text)[line - 1].encode()[:offset]
        return 1 + len(before.decode(errors="ignore"))


# Each of a file's functions asks the same.
@functools.lru_cache(maxsize=64)
def _is_in(part: str, text: str) -> bool:
    return part in text


# The files of a project share their helpers, so each is parsed once.
_outlines: dict[Source, ModuleOutline] = {}


def _outline_of(source: Source) -> ModuleOutline:
    """Raises SyntaxError."""
    with warnings.catch_warnings(action="ignore"):
        outline = _outlines[source] = ModuleOutline(source.path, ast.parse(source.text, source.path))
    return outline


def outlined_paths() -> list[str]:
    return [source.path for source in _outlines]


def forget_outlines(paths: Container[str]) -> None:
    """Only between files, since the nodes of a new outline are other objects."""
    for source in [source for source in _outlines if source.path in paths]:
        del _outlines[source]


def once_for_piece(function: Callable[[Piece, *_More], _Result]) -> Callable[[Piece, *_More], _Result]:
    """Keeps each result with the piece's outline, whose nodes it may hold."""

    @functools.wraps(function)
    def remembering(piece: Piece, /, *more: *_More) -> _Result:
        results, key = piece.source.outline.results, (function, piece, more)
        if key not in results:
            results[key] = function(piece, *more)
        result: _Result = results[key]
        return result

    return remembering


@functools.lru_cache(maxsize=64)
def _lines_of(text: str) -> list[str]:
    return text.split("\n")


class Piece(NamedTuple):
    """A function with all that is nested in it, a class less its methods, or a part of a module."""

    source: Source
    kind: PieceKind
    # As in `Loader.execute`; empty for a part of a module.
    name: str = ""
    line: int = 0
    column: int = 0

    @staticmethod
    def defined_by(source: Source, node: ast.AST) -> Piece:
        assert isinstance(node, (*DEFINITIONS, ast.Lambda))
        kind: PieceKind = "class" if isinstance(node, ast.ClassDef) else "function"
        name = source.outline.qualname_of[node].replace(".<locals>", "")
        return Piece(source, kind, name, node.lineno, node.col_offset)

    @property
    def node(self) -> ast.AST:
        """As it is written, less docstrings."""
        if self.kind in ("function", "class"):
            return self.source.outline.defined_at[self.line, self.column]
        return self.source.outline.top.node

    @property
    def owner(self) -> Piece | None:
        """The class of a method."""
        parent = self.source.outline.parent_of.get(self.node)
        if self.kind == "function" and isinstance(parent, ast.ClassDef):
            return Piece.defined_by(self.source, parent)
        return None

    @property
    def own_code(self) -> ast.AST:
        """`node` less what other pieces hold, and less Airflow's decorators, whose arguments are a task's."""
        node = copy.copy(self.node)
        if isinstance(node, FUNCTIONS):
            outline = self.source.outline
            node.decorator_list = [one for one in node.decorator_list if not _is_airflows(one, outline)]
        elif isinstance(node, ast.ClassDef):
            node.body = [one for one in node.body if not isinstance(one, DEFINITIONS)] or [ast.Pass()]
        elif isinstance(node, ast.Module) and self.kind == "top level":
            node.body = [one for one in node.body if _acts_on_import(one)]
        elif isinstance(node, ast.Module) and self.kind == "settings":
            node.body = list(_settings_among(node.body, self.source.outline))
        return node

    def walk(self) -> Sequence[ast.AST]:
        """The nodes below `own_code`, less operators and contexts."""
        return _nodes_below(self)


@once_for_piece
def _nodes_below(piece: Piece) -> Sequence[ast.AST]:
    nodes = []
    for child in children_of(piece.own_code):
        nodes += nodes_in(child)
    return nodes


def _is_airflows(decorator: ast.expr, outline: ModuleOutline) -> bool:
    while isinstance(decorator, ast.Call | ast.Attribute):
        decorator = decorator.func if isinstance(decorator, ast.Call) else decorator.value
    return (outline.imported_name(decorator) or "").partition(".")[0] == "airflow"


def _acts_on_import(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return False
    return not isinstance(statement, (*DEFINITIONS, ast.Import, ast.ImportFrom))


def _settings_among(statements: list[ast.stmt], outline: ModuleOutline) -> Iterator[ast.stmt]:
    for statement in statements:
        if isinstance(statement, ast.With):
            yield from _settings_among(statement.body, outline)
        elif isinstance(statement, ast.If | ast.For | ast.Try):
            inner = [node for node in ast.iter_child_nodes(statement) if isinstance(node, ast.stmt)]
            if any(_settings_among(inner, outline)):
                yield statement
        elif _is_setting(statement, outline):
            yield statement


def _is_setting(statement: ast.stmt, outline: ModuleOutline) -> bool:
    match statement:
        case ast.Assign([ast.Attribute(value=owner) | ast.Subscript(value=owner)]):
            return outline.imported_name(owner) is not None
        case ast.Expr(ast.Call(function)):
            name = outline.imported_name(function) or ""
            is_standard = name.partition(".")[0] in sys.stdlib_module_names
            return is_standard and not name.startswith(("logging.", "warnings.", "sys.path."))
    return False


class NamedValue(NamedTuple):
    """A value that code reads from its module, its closure, its defaults, its class or its operator."""

    # The path of the file whose code reads it; empty for an operator's attribute.
    file: str
    name: str
    # Like Python, without secrets. A very long one is cut, and ends in a digest of the whole.
    text: str


class FedFile(NamedTuple):
    # From the project root.
    path: str
    digest: str
    # With its secrets masked. None if it is binary or very large.
    text: str | None


class Entry(NamedTuple):
    """A function or class that Airflow itself is handed."""

    # Such as `python_callable` or `on_failure_callback`; `operator_class` for the task's own classes.
    argument: str
    piece: Piece


@dataclass(frozen=True)
class Reach:
    """The project's code that a task, or a DAG's own callbacks, macros and timetable, may run."""

    entries: tuple[Entry, ...] = ()
    # The entries' pieces, and all that those use, however indirectly.
    pieces: tuple[Piece, ...] = ()
    # What it may look up by name when it runs, such as a script. Rules don't judge these.
    looked_up: tuple[Piece, ...] = ()
    # What each name in them stands for. The tasks of a file share it.
    links: Mapping[NameAt, set[Piece]] = field(default_factory=dict, compare=False, repr=False)
    values: tuple[NamedValue, ...] = ()
    files: tuple[FedFile, ...] = ()
    # The dotted names that the pieces import from outside the project when they run.
    imports: frozenset[str] = frozenset()
    # Of the pieces, values and files. None if there are none.
    fingerprint: str | None = None

    def named_by(self, piece: Piece, expression: ast.AST) -> list[Piece]:
        """The project's functions and classes that a name such as `helpers.load` in this piece stands for."""
        while isinstance(expression, ast.Attribute):
            expression = expression.value
        if not isinstance(expression, ast.Name):
            return []
        linked = self.links.get((piece.source.path, expression.lineno, expression.col_offset), ())
        return [one for one in self.pieces if one in linked]
