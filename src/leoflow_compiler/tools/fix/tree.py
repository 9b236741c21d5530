"""A Python file's syntax, indexed for questions whose answer must hold on every path through it."""

from __future__ import annotations

import ast
import os
import warnings
from collections import defaultdict
from functools import cached_property
from typing import Any, TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Tree:
    """Names are matched by their spelling in the whole file. To mix up two scopes only leaves an edit out."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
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
        self._by_type: dict[type, list[Any]] = defaultdict(list)
        self._index()
        self._note_names()

    def all(self, kind: type[_Node]) -> list[_Node]:
        return list(self._by_type[kind])

    @cached_property
    def supplied(self) -> set[object]:
        """Every keyword of a call, and every key that is put into a dict."""
        keys = [key for literal in self.all(ast.Dict) for key in literal.keys]
        keys += [item.slice for item in self.all(ast.Subscript) if isinstance(item.ctx, ast.Store)]
        names: set[object] = {key.value for key in keys if isinstance(key, ast.Constant)}
        return names | {keyword.arg for keyword in self.all(ast.keyword)}

    def ancestors(self, node: ast.AST) -> list[ast.AST]:
        found = []
        while node in self.parents:
            found.append(node := self.parents[node])
        return found

    def annotations(self) -> list[ast.AST]:
        found = [one.annotation for one in (*self._by_type[ast.arg], *self._by_type[ast.AnnAssign])]
        for kind in FUNCTIONS:
            found += [function.returns for function in self._by_type[kind]]
        return list(filter(None, found))

    def is_in_annotation(self, node: ast.AST) -> bool:
        for parent in self.ancestors(node):
            if node is getattr(parent, "annotation", None) or node is getattr(parent, "returns", None):
                return True
            node = parent
        return False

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

    def resolved(self, node: ast.expr) -> ast.expr:
        """The value of a variable that has only one, or else the expression itself."""
        value = self.value_of(node.id) if isinstance(node, ast.Name) else None
        return value or node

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

    def _index(self) -> None:
        """Every node of a project passes through here, and `ast.walk` takes several times as long."""
        nodes: list[ast.AST] = [self.root]
        for node in nodes:
            self._by_type[type(node)].append(node)
            if type(node) is ast.Constant or type(node) is ast.Name:
                continue
            for name in node._fields:
                value = getattr(node, name)
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        self.parents[child] = node
                        nodes.append(child)

    def _note_names(self) -> None:
        for name in self.all(ast.Name):
            if isinstance(name.ctx, ast.Load):
                self.reads[name.id].append(name)
            else:
                self.binders[name.id].append(name)
        for parameter in self.all(ast.arg):
            self.binders[parameter.arg].append(parameter)
        for kind in (*FUNCTIONS, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar):
            for node in self._by_type[kind]:
                if node.name:
                    self.binders[node.name].append(node)
        for alias in self.all(ast.alias):
            self.binders[alias.asname or alias.name.partition(".")[0]].append(alias)
        for attribute in self.all(ast.Attribute):
            self.attributes[attribute.attr].append(attribute)
        self.strings.update(one.value for one in self.all(ast.Constant) if isinstance(one.value, str))
        for plain in self.all(ast.Import):
            self._note_import("", plain.names)
        for statement in self.all(ast.ImportFrom):
            self._note_import(statement.module or "", statement.names)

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
