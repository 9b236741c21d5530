"""A file as a flat list of statements, in which comments, docstrings and layout leave no trace."""

from __future__ import annotations

import ast
import copy
import functools
import importlib.util
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.loading.code.digests import data_in
from leoflow_compiler.loading.code.outline import DEFINITIONS
from leoflow_compiler.loading.code.pieces import Source

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_BRANCHES = (ast.If, ast.IfExp, ast.Match, ast.ExceptHandler, ast.BoolOp)
_LOOPS = (ast.For, ast.While, ast.comprehension)
_WORD = re.compile(r"[^\W\d_]+|[1-9]\d*")


class Statement(NamedTuple):
    # Equal for statements that mean the same, at the same depth.
    key: str
    line: int
    # The words and numbers in its literals.
    words: tuple[str, ...] = ()
    # The functions and classes around it, named as their pieces are.
    owners: tuple[str, ...] = ()


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def parsed(path: str, data: bytes) -> ast.AST | None:
    """Less docstrings. None for anything but valid Python."""
    if not path.endswith(".py"):
        return None
    try:
        return Source(path, importlib.util.decode_source(data)).outline.top.node
    except (SyntaxError, ValueError, RecursionError):
        return None


def may_build_a_dag(path: str) -> bool:
    """For a file that built none: whether its top level has a call that might build one elsewhere."""
    return path.endswith(".py") and _calls_conditionally(archives.read_bytes(path))


@functools.lru_cache(maxsize=4096)
def _calls_conditionally(source: bytes) -> bool:
    """By content, which the two sides mostly share."""
    tree = parsed("any.py", source)
    for statement in getattr(tree, "body", ()):
        is_main = isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"
        if is_main or isinstance(statement, DEFINITIONS):
            continue
        kinds = set(map(type, ast.walk(statement)))
        may_skip = isinstance(statement, ast.Expr) or not kinds.isdisjoint((*_BRANCHES, *_LOOPS))
        if ast.Call in kinds and may_skip:
            return True
    return False


def statements_of(path: str, data: bytes) -> list[Statement]:
    """For what isn't Python, its lines."""
    if tree := parsed(path, data):
        try:
            return list(_inside(tree, "", ()))
        except RecursionError:
            pass
    lines = data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").split("\n")
    statements = []
    for number, line in enumerate(lines, 1):
        statements.append(Statement(line, number, () if is_remark(path, line) else tuple(words_in(line))))
    return statements


def hold_the_same_data(path: str, old: bytes, new: bytes) -> bool:
    """For YAML and JSON, whose comments and layout aren't read."""
    if not path.endswith((".yaml", ".yml", ".json")):
        return False
    data = data_in(old)
    return data is not None and data == data_in(new)


def is_remark(path: str, line: str) -> bool:
    """A blank line or a comment of YAML."""
    return path.endswith((".yaml", ".yml")) and line.lstrip()[:1] in ("", "#")


def _inside(node: ast.AST, place: str, owners: tuple[str, ...]) -> Iterator[Statement]:
    for block in _BLOCKS:
        for are_imports, run in itertools.groupby(getattr(node, block, ()), _is_import):
            found: list[Statement] = []
            for child in run:
                found += _flattened(child, f"{place}/{block}", owners)
            # The order of imports is a formatter's business.
            yield from sorted(found) if are_imports else found


def _is_import(node: ast.AST) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _flattened(node: ast.AST, place: str, owners: tuple[str, ...]) -> Iterator[Statement]:
    if isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        return
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            single = copy.copy(node)
            single.names = [alias]
            yield _statement(single, place, owners)
        return
    head = copy.copy(node)
    if isinstance(node, DEFINITIONS):
        for decorator in node.decorator_list:
            yield _statement(decorator, place, owners)
        vars(head)["decorator_list"] = []
        owners = (*owners, ".".join([*owners[-1:], node.name]))
    for block in vars(head).keys() & _BLOCKS:
        vars(head)[block] = []
    yield _statement(head, place, owners)
    yield from _inside(node, place, owners)


def _statement(node: ast.AST, place: str, owners: tuple[str, ...]) -> Statement:
    words = []
    for part in ast.walk(node):
        if isinstance(part, ast.Constant) and type(part.value) in (str, int, float):
            words += words_in(str(part.value))
    line = node.pattern.lineno if isinstance(node, ast.match_case) else vars(node)["lineno"]
    return Statement(f"{place} {ast.dump(node)}", line, tuple(words), owners)
