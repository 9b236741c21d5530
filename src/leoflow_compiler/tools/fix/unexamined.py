"""Lists the leftovers that the rules didn't see, as in a branch that wasn't taken."""

from __future__ import annotations

import ast
import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib.util import decode_source

from leoflow_compiler.analysis import unreached
from leoflow_compiler.analysis.leftovers import Leftover
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.code.pieces import Source
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.tools.fix.family import Family
from leoflow_compiler.tools.fix.tree import FUNCTIONS, Tree

_IN_CODE = "no compiled task was seen to get here, so it isn't certain that the value is Airflow's"
_IN_TEMPLATE = "no compiled task was seen to render this text"


class Unexamined:
    """`results` come from compiling the new text, and `listed` is all that is known to be left."""

    def __init__(self, results: Collection[FileResult], listed: Iterable[Diagnostic]) -> None:
        self._catalog = Catalog()
        self._has_old_template = cache(_has_old_template)
        self._reached: dict[str, set[tuple[int, int]]] = defaultdict(set)
        self._artifacts: dict[str, list[str]] = defaultdict(list)
        self._read: set[str] = set()
        for result in results:
            for path, line, column in result.task_functions:
                self._reached[os.path.realpath(path)].add((line, column))
            for path in {result.file, *result.modules}:
                self._artifacts[os.path.realpath(path)] += [one.text for one in result.artifacts]
            self._read.update(path for access, path in result.inputs if access == "read")
        self._read = set(map(os.path.realpath, self._read))
        self._listed: dict[str, list[Diagnostic]] = defaultdict(list)
        for found in listed:
            self._listed[os.path.realpath(found.file)].append(found)

    def in_module(self, family: Family, data: bytes) -> Iterator[Diagnostic]:
        path = family.own.path
        if not family.own.root.body:
            return
        source = Source(path, decode_source(data))
        found = []
        # A rewrite adds no function, and no string but a copy. So most new texts needn't be parsed.
        if any(family.own.all(kind) for kind in (*FUNCTIONS, ast.Lambda)):
            for leftover in unreached.in_code(source, self._reached[path], family, self._catalog):
                found.append((leftover, _IN_CODE))
        if any(map(self._has_old_template, family.trees)):
            found += [(leftover, _IN_TEMPLATE) for leftover in self._in_strings(source, family)]
        for leftover, reason in found:
            if not self._is_listed(leftover):
                self._listed[path].append(_diagnostic(leftover, reason))
                yield self._listed[path][-1]

    def in_template_file(self, path: str, text: str) -> Iterator[Diagnostic]:
        for leftover, line in () if path in self._read else unreached.in_template(text, Span(path)):
            yield _diagnostic(leftover._replace(span=Span(path, line, 1, line, 1)), _IN_TEMPLATE)

    def _in_strings(self, source: Source, family: Family) -> Iterator[Leftover]:
        for node, parts in _strings(source):
            in_text = unreached.in_template("_".join(parts), source.span_of(node))
            if in_text and not self._is_compiled(max(parts, key=len), source.path):
                for leftover, _ in in_text:
                    if not family.may_be_macro(leftover.subject.name):
                        yield leftover

    def _is_compiled(self, text: str, path: str) -> bool:
        spellings = {json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]}
        return any(one in artifact for artifact in self._artifacts[path] for one in spellings)

    def _is_listed(self, leftover: Leftover) -> bool:
        name = leftover.subject.name.rpartition(".")[2]
        for found in self._listed[leftover.span.file]:
            is_here = found.line <= leftover.span.line <= max(found.line, found.span.end_line)
            if is_here and (name in found.message or found.message == leftover.message):
                return True
        return False


def _diagnostic(leftover: Leftover, reason: str) -> Diagnostic:
    help = f"{leftover.help}; not rewritten, as {reason}"
    return Diagnostic("not-rewritten", "warning", leftover.message, help, leftover.span)


def _has_old_template(tree: Tree) -> bool:
    joined = ["_".join(_literal_parts(string)) for string in tree.all(ast.JoinedStr)]
    span = Span(tree.path)
    return any(unreached.in_template(text, span) for text in (*tree.strings, *joined))


def _strings(source: Source) -> Iterator[tuple[ast.expr, list[str]]]:
    """Each with its literal parts, which only an f-string has more than one of."""
    for node, parent in source.outline.parent_of.items():
        if isinstance(parent, ast.Expr | ast.JoinedStr):
            continue
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node, [node.value]
        elif isinstance(node, ast.JoinedStr):
            yield node, _literal_parts(node)


def _literal_parts(string: ast.JoinedStr) -> list[str]:
    return [str(part.value) for part in string.values if isinstance(part, ast.Constant)]
