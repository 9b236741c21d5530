"""What a Python file binds, scope by scope, read without running it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from leoflow_compiler.loading.code.trees import children_of
from leoflow_shim.core.mutators import COLLECTION_MUTATORS

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NamedScope = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
_NAMED_SCOPES = (*DEFINITIONS, ast.Lambda)
_BINDING_NOTHING = (ast.expr, ast.keyword, ast.arg, ast.alias, ast.arguments)


class ImportedName(NamedTuple):
    level: int
    module: str
    # None for `import module`.
    name: str | None


@dataclass(eq=False)
class Bindings:
    node: ast.AST
    parent: Bindings | None
    # What the qualified names in it start with.
    prefix: str
    # The statements that give each name its value: none for a parameter or a loop's variable.
    names: dict[str, list[ast.AST]] = field(default_factory=dict)
    imports: dict[str, list[ImportedName]] = field(default_factory=dict)
    outer: set[str] = field(default_factory=set)
    # Each place where a name is the target of an assignment, a loop or a `with`.
    targets: dict[str, list[ast.Name]] = field(default_factory=dict)

    def holder_of(self, name: str) -> Bindings | None:
        scope: Bindings | None = self
        while scope:
            visible = scope is self or not isinstance(scope.node, ast.ClassDef)
            if visible and name not in scope.outer and (name in scope.names or name in scope.imports):
                return scope
            scope = scope.parent
        return None


class ModuleOutline:
    """An index of one file's scopes and definitions."""

    def __init__(self, path: str, tree: ast.Module) -> None:
        self.path = path
        self.top = Bindings(tree, None, "")
        self.scope_of: dict[ast.AST, Bindings] = {}
        self.parent_of: dict[ast.AST, ast.AST] = {}
        self.by_qualname: dict[str, list[ast.AST]] = defaultdict(list)
        self.qualname_of: dict[ast.AST, str] = {}
        # Each function, lambda and class, by its line and column.
        self.defined_at: dict[tuple[int, int], ast.AST] = {}
        # What was worked out from these nodes: see `once_for_piece`.
        self.results: dict[Hashable, Any] = {}
        self._index(tree)

    @cached_property
    def functions_at(self) -> dict[tuple[str, int], list[ast.AST]]:
        """By qualified name and first line, as a code object gives them."""
        found: dict[tuple[str, int], list[ast.AST]] = {}
        for name, nodes in self.by_qualname.items():
            for node in nodes:
                if isinstance(node, (*FUNCTIONS, ast.Lambda)):
                    first = min(one.lineno for one in [node, *getattr(node, "decorator_list", ())])
                    found.setdefault((name, first), []).append(node)
        return found

    def imported_name(self, expression: ast.AST) -> str | None:
        """`airflow.sdk.Variable.get` for `Variable.get`, if only that import gives the name its value."""
        attributes: list[str] = []
        while isinstance(expression, ast.Attribute):
            attributes.insert(0, expression.attr)
            expression = expression.value
        if not isinstance(expression, ast.Name):
            return None
        scope = self.scope_of[expression].holder_of(expression.id)
        if scope is None or expression.id in scope.names:
            return None
        found, *others = set(scope.imports[expression.id])
        if others or found.level:
            return None
        return ".".join(filter(None, [found.module, found.name, *attributes]))

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each node around this one, from the inside out, with its child on the way there."""
        while parent := self.parent_of.get(node):
            yield parent, node
            node = parent

    def _index(self, tree: ast.Module) -> None:
        scope_of, parent_of = self.scope_of, self.parent_of
        scope_of[tree] = self.top
        pending: list[ast.AST] = [tree]
        while pending:
            node = pending.pop()
            scope = scope_of[node]
            if type(node) is ast.Name:
                if type(node.ctx) is ast.Store:
                    scope.names.setdefault(node.id, [])
                    scope.targets.setdefault(node.id, []).append(node)
                continue
            if type(node) is ast.Constant:
                node.kind = None  # The `u` of u"text" is formatting.
                continue
            if not isinstance(node, _BINDING_NOTHING):
                self._note(node, scope)
            children = children_of(node)
            for child in children:
                scope_of[child], parent_of[child] = scope, node
            if isinstance(node, _COMPREHENSIONS):
                scope_of.update(dict.fromkeys(children, Bindings(node, scope, scope.prefix)))
            elif isinstance(node, _NAMED_SCOPES):
                body = node.body if isinstance(node.body, list) else [node.body]
                scope_of.update(dict.fromkeys(body, self._scope_inside(node, scope)))
            pending += reversed(children)

    def _scope_inside(self, node: _NamedScope, scope: Bindings) -> Bindings:
        qualname = scope.prefix + getattr(node, "name", "<lambda>")
        self.by_qualname[qualname].append(node)
        self.qualname_of[node] = qualname
        self.defined_at[node.lineno, node.col_offset] = node
        if isinstance(node, ast.ClassDef):
            return Bindings(node, scope, f"{qualname}.")
        inner = Bindings(node, scope, f"{qualname}.<locals>.")
        inner.names = {one.arg: [] for one in children_of(node.args) if type(one) is ast.arg}
        return inner

    def _note(self, node: ast.AST, scope: Bindings) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                scope.names.setdefault(node.name, []).append(node)
            case ast.Assign(targets=targets):
                _assign(targets, node, scope)
            case ast.AugAssign(target=target) | ast.AnnAssign(target=target, value=ast.expr()):
                _assign([target], node, scope)
            case ast.Expr(ast.Call(ast.Attribute(value=target, attr=method))) if (
                method in COLLECTION_MUTATORS
            ):
                _assign([target], node, scope)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                scope.names.setdefault(name, [])
            case ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
                scope.names.setdefault(name, [])
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                scope.outer.update(names)
            case ast.Import(names=aliases):
                for alias in aliases:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    scope.imports.setdefault(alias.asname or module, []).append(ImportedName(0, module, None))
            case ast.ImportFrom(names=aliases):
                for alias in aliases:
                    found = ImportedName(node.level, node.module or "", alias.name)
                    scope.imports.setdefault(alias.asname or alias.name, []).append(found)
        if isinstance(node, DEFINITIONS) and ast.get_docstring(node, clean=False) is not None:
            node.body = node.body[1:] or [ast.Pass()]


def _assign(targets: list[ast.expr], statement: ast.AST, scope: Bindings) -> None:
    pending = list(targets)
    while pending:
        target = pending.pop()
        if isinstance(target, ast.Tuple | ast.List):
            pending += target.elts
        elif isinstance(target, ast.Attribute | ast.Subscript | ast.Starred):
            pending.append(target.value)
        # Changing an item or attribute doesn't make the name local.
        elif isinstance(target, ast.Name) and (isinstance(target.ctx, ast.Store) or target.id in scope.names):
            scope.names.setdefault(target.id, []).append(statement)
