"""What a Python file binds, scope by scope, read without running it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from leoflow_shim.core.mutators import COLLECTION_MUTATORS

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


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
        pending: list[tuple[ast.AST, Bindings]] = [(tree, self.top)]
        while pending:
            node, scope = pending.pop()
            self.scope_of[node] = scope
            self._note(node, scope)
            for child, inner in reversed(list(self._children(node, scope))):
                self.parent_of[child] = node
                pending.append((child, inner))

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

    def _children(self, node: ast.AST, scope: Bindings) -> Iterator[tuple[ast.AST, Bindings]]:
        if isinstance(node, _COMPREHENSIONS):
            inner = Bindings(node, scope, scope.prefix)
            yield from ((child, inner) for child in ast.iter_child_nodes(node))
        elif isinstance(node, (*DEFINITIONS, ast.Lambda)):
            qualname = scope.prefix + getattr(node, "name", "<lambda>")
            self.by_qualname[qualname].append(node)
            self.qualname_of[node] = qualname
            self.defined_at[node.lineno, node.col_offset] = node
            inner = Bindings(
                node, scope, qualname + ("." if isinstance(node, ast.ClassDef) else ".<locals>.")
            )
            if not isinstance(node, ast.ClassDef):
                inner.names = {one.arg: [] for one in ast.iter_child_nodes(node.args) if type(one) is ast.arg}
            body = set(node.body) if isinstance(node.body, list) else {node.body}
            yield from ((child, inner if child in body else scope) for child in ast.iter_child_nodes(node))
        else:
            yield from ((child, scope) for child in ast.iter_child_nodes(node))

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
            case ast.Name(id=name, ctx=ast.Store()):
                scope.names.setdefault(name, [])
                scope.targets.setdefault(name, []).append(node)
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
        elif isinstance(node, ast.Constant):
            node.kind = None  # The `u` of u"text" is formatting.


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
