"""A Python file: its text, its facts, and its code with the guards in it."""

from __future__ import annotations

import ast
import importlib.util
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.parse.facts import Facts
from leoflow_compiler.loading.parse.rewrite import Rewriter
from leoflow_compiler.loading.parse.secret_literals import hide_literals
from leoflow_compiler.loading.parse.syntax_errors import correct_columns
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import LoadedFile


def compile_guarded(
    text: str | bytes, path: str, mode: str = "exec", *, secret: bool = False
) -> tuple[CodeType, Facts]:
    rewriter = Rewriter()
    tree = ast.parse(text, path, mode)
    if secret:
        tree = hide_literals(tree)
    tree = rewriter.visit(tree)
    return compile(tree, path, mode, dont_inherit=True), rewriter.facts


def loaded_file(facts: Facts, text: str, *, in_project: bool = True) -> LoadedFile:
    return LoadedFile(in_project, facts.caught, facts.import_caught, facts.handlers, text, facts.decorators)


@dataclass(frozen=True)
class SourceFile:
    path: str
    text: str
    code: CodeType
    facts: Facts

    @staticmethod
    def parse(path: str, data: bytes, *, secret: bool = False) -> SourceFile:
        """Raises SyntaxError, as Python would on importing it."""
        if not secret and (known := _parsed.get((path, data))):
            return known
        try:
            text = importlib.util.decode_source(data)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise SyntaxError(f"the file is not valid {error.encoding}", (path, line, 1, None)) from None
        try:
            source = SourceFile(path, text, *compile_guarded(text, path, secret=secret))
        except SyntaxError as error:
            correct_columns(error, text)
            raise
        if not secret:
            _parsed[path, data] = source
        return source

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def span(self, place: Place) -> Span:
        return Span(
            self.path,
            place.line,
            self._character(place.line, place.column),
            place.end_line,
            self._character(place.end_line, place.end_column),
        )

    def span_of(self, first: Any, last: Any = None) -> Span:
        last = last or first
        return self.span(
            Place(self.path, first.lineno, first.col_offset, last.end_lineno, last.end_col_offset)
        )

    def parts_at(self, place: Place) -> dict[str, ast.AST]:
        return self.facts.parts.get((place.end_line, place.end_column), {})

    def _character(self, line: int, offset: int) -> int:
        text = ""
        if line <= len(self._lines):
            text = self._lines[line - 1]
        if text.isascii():
            return 1 + offset
        before = text.encode()[:offset].decode(errors="ignore")
        return 1 + len(before)


# By path and content. A worker fills it for its children.
_parsed: dict[tuple[str, bytes], SourceFile] = {}


def forget_parsed(paths: Container[str]) -> None:
    for path, data in [key for key in _parsed if key[0] in paths]:
        del _parsed[path, data]
