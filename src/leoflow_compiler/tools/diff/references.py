"""Follows the names in a piece of code to the project's definitions, across its modules."""

from __future__ import annotations

import ast
import copy
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.loading.code.outline import (
    DEFINITIONS,
    FUNCTIONS,
    Bindings,
    ImportedName,
    ModuleOutline,
)


class Definition(NamedTuple):
    module: ModuleOutline
    name: str
    # None of them for a name that is imported from outside the project; `origin` then says from where.
    nodes: tuple[ast.AST, ...]
    origin: str = ""


class Files:
    """Parses each file once."""

    def __init__(self) -> None:
        self._modules: dict[str, ModuleOutline] = {}
        # Those that Python can't parse, which only a task's own import would have run into.
        self.broken: set[str] = set()

    def module(self, path: str) -> ModuleOutline:
        if path not in self._modules:
            try:
                with archives.open_binary(path) as file, warnings.catch_warnings(action="ignore"):
                    tree = ast.parse(file.read())
            except (OSError, RecursionError, SyntaxError, ValueError):
                self.broken.add(path)
                tree = ast.Module([], [])
            self._modules[path] = ModuleOutline(path, tree)
        return self._modules[path]


class References:
    """For one way of importing: a list of roots, and the folders that go by another name."""

    def __init__(self, files: Files, roots: Sequence[str], packages: Mapping[str, str]) -> None:
        self._files, self._roots, self._packages = files, roots, packages
        self._found: dict[str, list[str]] = {}
        self._uses: dict[ast.AST, list[Definition]] = {}
        self._texts: dict[ast.AST, str] = {}

    def module_named(self, name: str) -> ModuleOutline | None:
        return next(filter(None, map(self._module_at, self._places(name))), None)

    def text(self, definition: Definition) -> str:
        """Without comments, docstrings, layout, or the decorators whose arguments the artifact holds."""
        for node in definition.nodes:
            if node not in self._texts:
                try:
                    self._texts[node] = ast.unparse(_without_airflow(node, definition.module))
                except RecursionError:
                    self._files.broken.add(definition.module.path)
                    self._texts[node] = ""
        return "\n".join(self._texts[node] for node in definition.nodes) or definition.origin

    def reached_from(self, start: Definition) -> list[Definition]:
        reached, seen = [start], {start}
        for definition in reached:
            for node in definition.nodes:
                if node not in self._uses:
                    self._uses[node] = list(dict.fromkeys(self._used_by(node, definition.module)))
                reached += [used for used in self._uses[node] if used not in seen]
                seen.update(self._uses[node])
        return reached[1:]

    def _used_by(self, root: ast.AST, module: ModuleOutline) -> Iterator[Definition]:
        inside = [root, *list(ast.walk(_without_airflow(root, module)))[1:]]
        own = set(inside)
        owners = {node.value: node for node in inside if isinstance(node, ast.Attribute)}
        for node in inside:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                path, link = [node.id], owners.get(node)
                while link:
                    path.append(link.attr)
                    link = owners.get(link)
                scope = module.scope_of[node].holder_of(node.id) or module.top
                if scope.node not in own or node.id in scope.imports:
                    yield from self._resolve(module, scope, tuple(path))

    def _resolve(self, module: ModuleOutline, scope: Bindings, path: tuple[str, ...]) -> Iterator[Definition]:
        pending = [(module, scope, path)]
        seen = set()
        while pending:
            module, scope, path = pending.pop()
            if (scope, path) in seen:
                continue
            seen.add((scope, path))
            if not path:
                # The module itself is passed on, so any of it may be used.
                pending += [(module, scope, (name,)) for name in scope.names]
                continue
            name = path[0]
            if scope.names.get(name):
                yield Definition(module, scope.prefix + name, tuple(scope.names[name]))
            starred = () if name in scope.names else scope.imports.get("*", ())
            for found in scope.imports.get(name, starred):
                rest = path if found.name == "*" else (*filter(None, [found.name]), *path[1:])
                places = self._places_of(found, module)
                if not places and found.name != "*":
                    origin = f"from {found.module} import {found.name}" if found.name else None
                    yield Definition(module, name, (), origin or f"import {found.module}")
                for place in places:
                    pending += self._inside(place, rest)

    def _inside(
        self, place: str, path: tuple[str, ...]
    ) -> Iterator[tuple[ModuleOutline, Bindings, tuple[str, ...]]]:
        """A name in a package may be a submodule, or something that its __init__.py binds."""
        while True:
            if module := self._module_at(place):
                yield module, module.top, path
            if not path or not _exists(place := os.path.join(place, path[0])):
                return
            path = path[1:]

    def _places_of(self, found: ImportedName, module: ModuleOutline) -> list[str]:
        if not found.level:
            return self._places(found.module)
        return [os.path.normpath(os.path.join(module.path, *[".."] * found.level, *found.module.split(".")))]

    def _places(self, name: str) -> list[str]:
        """Where the module is, less `.py`. A namespace package may be in several places."""
        if name not in self._found:
            places = [
                os.path.join(folder, *name.removeprefix(package).split(".")[1:])
                for package, folder in self._packages.items()
                if f"{name}.".startswith(f"{package}.")
            ]
            places += [os.path.join(root, *name.split(".")) for root in self._roots]
            places = list(filter(_exists, places))
            self._found[name] = [place for place in places if self._module_at(place)][:1] or places
        return self._found[name]

    def _module_at(self, place: str) -> ModuleOutline | None:
        files = filter(archives.isfile, (os.path.join(place, "__init__.py"), f"{place}.py"))
        return next(map(self._files.module, files), None)


def holding_class(node: ast.AST, module: ModuleOutline) -> ast.AST:
    """A method can use anything in its class, so it stands or falls with that."""
    while isinstance(node, DEFINITIONS) and isinstance(module.scope_of[node].node, ast.ClassDef):
        node = module.scope_of[node].node
    return node


def _exists(place: str) -> bool:
    return archives.isdir(place) or archives.isfile(f"{place}.py")


def _without_airflow(node: ast.AST, module: ModuleOutline) -> ast.AST:
    if not isinstance(node, FUNCTIONS):
        return node
    bare = copy.copy(node)
    bare.decorator_list = [one for one in node.decorator_list if not _is_airflows(one, module)]
    return bare


def _is_airflows(decorator: ast.expr, module: ModuleOutline) -> bool:
    while isinstance(decorator, ast.Call | ast.Attribute):
        decorator = decorator.func if isinstance(decorator, ast.Call) else decorator.value
    if not isinstance(decorator, ast.Name):
        return False
    scope = module.scope_of[decorator].holder_of(decorator.id) or module.top
    return any(found.module.partition(".")[0] == "airflow" for found in scope.imports.get(decorator.id, ()))
