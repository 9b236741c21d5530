"""What one pass over a file's syntax notes for later stages. Positions are CPython's."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from leoflow_shim.core.places import Handler

_IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
_ANY_ERROR = frozenset({"Exception", "BaseException"})


class Import(NamedTuple):
    # For `from a import b`, `a.b`.
    name: str
    statement: ast.stmt
    alias: ast.alias
    in_function: bool


@dataclass
class Facts:
    imports: list[Import] = field(default_factory=list)
    # Line ranges under a handler for errors at large, and under one that takes an ImportError.
    caught: list[tuple[int, int]] = field(default_factory=list)
    import_caught: list[tuple[int, int]] = field(default_factory=list)
    # Those among them whose handler takes any exception.
    catch_all: list[tuple[int, int]] = field(default_factory=list)
    handlers: list[Handler] = field(default_factory=list)
    decorators: list[tuple[int, int]] = field(default_factory=list)
    # The keywords of each call and the names of each import, by where the whole ends.
    parts: dict[tuple[int | None, int | None], dict[str, ast.AST]] = field(default_factory=dict)
    # Each entry of a dict display or `dict(...)` call, from key to value, by its key.
    entries: dict[str, list[tuple[ast.AST, ast.AST]]] = field(default_factory=dict)
    uses_own_path: bool = False
    may_learn_its_place: bool = False

    def note_try(self, node: ast.Try | ast.TryStar) -> None:
        swallowing = [handler for handler in node.handlers if not _ends_loading(handler.body[-1])]
        self._note_handled(node.body, [handler.type for handler in swallowing])
        for handler in swallowing:
            self.handlers.append(Handler(*_lines_of(node.body), handler.lineno))
        if node.finalbody and isinstance(node.finalbody[-1], ast.Return | ast.Break | ast.Continue):
            self._note_handled(node.body, [None])
            self.handlers.append(Handler(*_lines_of(node.body), node.finalbody[0].lineno))

    def note_with(self, node: ast.With) -> None:
        for item in node.items:
            if isinstance(call := item.context_expr, ast.Call) and last_name(call.func) == "suppress":
                self._note_handled(node.body, list(call.args))

    def _note_handled(self, body: list[ast.stmt], handled: list[ast.expr | None]) -> None:
        names, lines = _class_names(handled), _lines_of(body)
        if names & _ANY_ERROR:
            self.catch_all.append(lines)
        if names - _IMPORT_ERRORS:
            self.caught.append(lines)
        if names & (_IMPORT_ERRORS | _ANY_ERROR):
            self.import_caught.append(lines)

    def note_import(self, node: ast.Import | ast.ImportFrom, in_function: bool) -> None:
        self.parts[node.end_lineno, node.end_col_offset] = {alias.name: alias for alias in node.names}
        if isinstance(node, ast.ImportFrom) and node.level:
            return
        prefix = ""
        if isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}."
        for alias in node.names:
            self.imports.append(Import((prefix + alias.name).removesuffix(".*"), node, alias, in_function))

    def note_call(self, node: ast.Call) -> None:
        named: dict[str, ast.AST] = {keyword.arg: keyword for keyword in node.keywords if keyword.arg}
        if last_name(node.func) == "dict":
            for name, keyword in named.items():
                self.entries.setdefault(name, []).append((keyword, keyword))
        if named:
            self.parts[node.end_lineno, node.end_col_offset] = named

    def note_dict(self, node: ast.Dict) -> None:
        for key, value in zip(node.keys, node.values, strict=True):
            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                self.entries.setdefault(key.value, []).append((key, value))


def _class_names(handled: list[ast.expr | None]) -> set[str]:
    names = set()
    for entry in handled:
        kinds = [entry]
        if isinstance(entry, ast.Tuple):
            kinds = list(entry.elts)
        for kind in kinds:
            if kind is None:
                names.add("BaseException")
            else:
                names.add(last_name(kind))
    return names


def _lines_of(body: list[ast.stmt]) -> tuple[int, int]:
    first = min(part.lineno for part in [body[0], *getattr(body[0], "decorator_list", ())])
    return first, body[-1].end_lineno or body[-1].lineno


def _ends_loading(last: ast.stmt) -> bool:
    """As `raise`, `sys.exit()` and `pytest.skip()` do."""
    if isinstance(last, ast.Expr) and isinstance(last.value, ast.Call):
        return ast.unparse(last.value.func) in ("sys.exit", "exit", "pytest.skip")
    return isinstance(last, ast.Raise)


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c` and for `c`."""
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.Name):
        return node.id
    return ""
