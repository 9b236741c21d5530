"""A Python file's syntax, indexed for questions whose answer must hold on every path through it."""

from __future__ import annotations

import ast
import os
import warnings
from collections import defaultdict
from typing import TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Tree:
    """Names are matched by their spelling in the whole file. To mix up two scopes only leaves an edit out."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.module_name = module_name(path)
        self.root = _parsed(data)
        self.parents: dict[ast.AST, ast.AST] = {}
        # By name: the nodes that give it a value, and those that read it.
        self.binders: dict[str, list[ast.AST]] = defaultdict(list)
        self.reads: dict[str, list[ast.Name]] = defaultdict(list)
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        self.strings: set[str] = set()
        # Each part of each module path that it imports, Airflow's aside.
        self.imported: set[str] = set()
        self._by_type: dict[type, list[ast.AST]] = defaultdict(list)
        for node in ast.walk(self.root):
            self._by_type[type(node)].append(node)
            self.parents.update(dict.fromkeys(ast.iter_child_nodes(node), node))
            self._note(node)

    def all(self, kind: type[_Node]) -> list[_Node]:
        return [node for node in self._by_type[kind] if isinstance(node, kind)]

    def binder(self, name: str) -> ast.AST | None:
        """The node that gives a name its value, if only one does."""
        binders = self.binders[name]
        return binders[0] if len(binders) == 1 else None

    def value_of(self, name: str) -> ast.expr | None:
        """What is assigned to a name that is assigned once, and to no other name with it."""
        binder = self.binder(name)
        if not isinstance(binder, ast.Name):
            return None
        match self.parents[binder]:
            case ast.Assign(targets=[_], value=value) | ast.withitem(context_expr=value):
                return value
            case ast.AnnAssign(value=annotated):
                return annotated
        return None

    def real_name(self, node: ast.expr) -> str:
        """The last part of a dotted name, before any `import ... as`."""
        if isinstance(node, ast.Attribute):
            return node.attr
        if not isinstance(node, ast.Name):
            return ""
        for binder in self.binders[node.id]:
            if isinstance(binder, ast.alias):
                return binder.name
        return node.id

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Name(ctx=ast.Load()):
                self.reads[node.id].append(node)
            case ast.Name(id=name) | ast.arg(arg=name):
                self.binders[name].append(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.binders[node.name].append(node)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self.binders[name].append(node)
            case ast.alias():
                self.binders[node.asname or node.name.partition(".")[0]].append(node)
            case ast.Attribute():
                self.attributes[node.attr].append(node)
            case ast.Constant(value=str(text)):
                self.strings.add(text)
            case ast.Import():
                self._note_import("", node.names)
            case ast.ImportFrom():
                self._note_import(node.module or "", node.names)

    def _note_import(self, module: str, names: list[ast.alias]) -> None:
        for alias in names:
            parts = f"{module}.{alias.name}".strip(".").split(".")
            if parts[0] != "airflow":
                self.imported.update(parts)


def module_name(file: str) -> str:
    """The last part of the name under which it is imported."""
    folder, name = os.path.split(file.removesuffix(".py"))
    return os.path.basename(folder) if name == "__init__" else name


def _parsed(data: bytes) -> ast.Module:
    """A file that can't be parsed can't run, so it counts as empty."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(data)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])
