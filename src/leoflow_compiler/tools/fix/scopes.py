"""Which import each name in a file comes from."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from leoflow_compiler.tools.fix.tree import FUNCTIONS, Tree

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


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


@dataclass
class Binding:
    """A name in one scope that imports give one meaning."""

    local: str
    meaning: str
    aliases: list[ast.alias] = field(default_factory=list)
    uses: list[ast.Name] = field(default_factory=list)
    # Something else assigns the name too, so a use may mean another thing.
    shared: bool = False
    # A string may name it: an annotation, or an entry of `__all__`.
    quoted: bool = False


class Scopes:
    """Resolves names by Python's rules of scope. A scope is the node that opens it."""

    def __init__(self, tree: Tree, imports: Mapping[ast.alias, Imported]) -> None:
        self._tree = tree
        self._imports = imports
        self._meanings: dict[str, dict[ast.AST, set[str | None]]] = {}
        self._globals = set()
        for statement in tree.all(ast.Global):
            for name in statement.names:
                self._globals.add((self._around(statement), name))

    def meanings(self, name: str) -> set[str | None]:
        """All that the name stands for, anywhere in the file. None is anything but an import."""
        return set().union(*self._by_scope(name).values())

    def is_unbound(self, name: str) -> bool:
        """Whether it is read where nothing in the file gives it a value."""
        if name in vars(builtins):
            return False
        return any(not self._homes(read) for read in self._tree.reads[name])

    def unbound(self) -> set[str]:
        return set(filter(self.is_unbound, list(self._tree.reads)))

    @cached_property
    def bindings(self) -> list[Binding]:
        found: dict[tuple[ast.AST, str, str | None], Binding] = {}
        quoted = self._quoted_words()
        nonlocals = {name for statement in self._tree.all(ast.Nonlocal) for name in statement.names}
        for alias, one in self._imports.items():
            scope = self._bound_in(alias, one.local)
            binding = found.setdefault((scope, one.local, one.meaning), Binding(one.local, one.meaning))
            binding.aliases.append(alias)
            binding.shared = self._by_scope(one.local)[scope] != {one.meaning} or one.local in nonlocals
            binding.quoted = one.local in quoted
        for local in {one.local for one in self._imports.values()}:
            for read in sorted(self._tree.reads[local], key=lambda name: (name.lineno, name.col_offset)):
                homes = self._homes(read)
                for scope in homes:
                    for meaning in self._by_scope(local)[scope] - {None}:
                        found[scope, local, meaning].uses.append(read)
                        found[scope, local, meaning].shared |= len(homes) > 1
        return list(found.values())

    def _by_scope(self, name: str) -> dict[ast.AST, set[str | None]]:
        if name not in self._meanings:
            self._meanings[name] = {}
            for binder in self._tree.binders[name]:
                meaning = self._imports[binder].meaning if isinstance(binder, ast.alias) else None
                self._meanings[name].setdefault(self._bound_in(binder, name), set()).add(meaning)
        return self._meanings[name]

    def _homes(self, read: ast.Name) -> list[ast.AST]:
        """A class's body reads the outer name until it has set its own, so there may be two."""
        bound = self._by_scope(read.id)
        homes: list[ast.AST] = []
        first = scope = self._around(read)
        while scope is not self._tree.root and (scope, read.id) not in self._globals:
            if scope in bound and not isinstance(scope, ast.ClassDef):
                return [*homes, scope]
            if scope in bound and scope is first:
                homes.append(scope)
            scope = self._around(scope)
        if self._tree.root in bound:
            homes.append(self._tree.root)
        return homes

    def _bound_in(self, binder: ast.AST, name: str) -> ast.AST:
        parents = self._tree.parents
        if isinstance(binder, ast.arg):
            return parents[parents[binder]]
        scope = self._around(binder)
        while isinstance(parents[binder], ast.NamedExpr) and isinstance(scope, _COMPREHENSIONS):
            scope = self._around(scope)
        return self._tree.root if (scope, name) in self._globals else scope

    def _around(self, node: ast.AST) -> ast.AST:
        """Decorators, defaults, bases and a comprehension's first iterable belong to the scope outside."""
        below = child = node
        for parent in self._tree.ancestors(node):
            if isinstance(parent, (*FUNCTIONS, ast.ClassDef)) and isinstance(child, ast.stmt):
                return parent
            if isinstance(parent, ast.Lambda) and child is parent.body:
                return parent
            if isinstance(parent, _COMPREHENSIONS) and below is not parent.generators[0].iter:
                return parent
            below, child = child, parent
        return self._tree.root

    def _quoted_words(self) -> set[str]:
        holders = self._tree.annotations()
        holders += [self._tree.parents[binder] for binder in self._tree.binders["__all__"]]
        words = set()
        for holder in holders:
            for node in ast.walk(holder):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    words.update(re.findall(r"\w+", node.value))
        return words
