"""All the source at hand, as modules that import from each other."""

from __future__ import annotations

import ast
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import resolve_name
from typing import Any

from leoflow_compiler.catalog.packages import AIRFLOW_ITSELF, PROVIDERS, prefixes_of
from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.tools.catalog_builder.classes import Classes
from leoflow_compiler.tools.catalog_builder.deprecations import Deprecations
from leoflow_compiler.tools.catalog_builder.distributions import Distribution
from leoflow_compiler.tools.catalog_builder.execution import Executor, Returned
from leoflow_compiler.tools.catalog_builder.objects import (
    OPAQUE,
    Catalogued,
    Class,
    ForeignName,
    Function,
    Link,
    Module,
    Namespace,
    Raised,
    Unknown,
    in_order,
)
from leoflow_compiler.tools.catalog_builder.ownership import prefixes
from leoflow_compiler.tools.catalog_builder.syntax import (
    DEFINITIONS,
    constant_keys,
    decorator_names,
    mutated_names,
    signature,
    statements,
)

_DEEPEST_CALL = 8
_FOREIGN_CONSTANTS = {"typing.TYPE_CHECKING": False}


@dataclass(frozen=True)
class Located:
    """The end of a chain of re-exports."""

    path: str
    value: Any
    # The recommended path, if the first step went through a deprecation shim.
    successor: str | None = None


class Program:
    """The distributions being catalogued, read but never imported. `fallback` answers for other modules."""

    def __init__(self, distributions: Sequence[Distribution], fallback: Catalog | None) -> None:
        self.fallback = fallback
        self.classes = Classes(self)
        self.deprecations = Deprecations()
        self.problems: list[str] = []
        # How often evaluated code has warned, and the modules in which it has looked for names in vain.
        self.warnings = 0
        self.misses: list[str] = []
        self.owners = {prefix: each.name for each in distributions for prefix in prefixes(each)}
        self._files = {
            module: (path, each.files[path])
            for each in distributions
            for module, path in each.modules().items()
            if self.owner(module) == each.name
        }
        self.modules = {parent for module in self._files for parent in prefixes_of(module)}
        self._scopes: dict[str, Namespace] = {}
        self._loading: set[str] = set()
        self._locating: set[tuple[str, str]] = set()
        self._depth = 0

    def owner(self, dotted: str) -> str | None:
        """The given distribution that holds the path."""
        for prefix in prefixes_of(dotted):
            if prefix in self.owners:
                return self.owners[prefix]
            if prefix == PROVIDERS or (self.fallback and prefix == "airflow.sdk"):
                break
        return None

    def covers(self, dotted: str) -> bool:
        catalogued = self.fallback is not None and self.fallback.covers(dotted)
        return catalogued or dotted in self.modules or self.owner(dotted) is not None

    def comes_with(self, importer: str, module: str) -> bool:
        """Whether the module is there wherever the importer is."""
        in_airflow = module.partition(".")[0] == "airflow" and not module.startswith(PROVIDERS)
        in_stdlib = module.partition(".")[0] in sys.stdlib_module_names
        return in_airflow or in_stdlib or self.owner(module) in {self.owner(importer), *AIRFLOW_ITSELF}

    def absolute(self, importer: str, node: ast.ImportFrom) -> str:
        is_package = self._files[importer][0].endswith("/__init__.py")
        package = importer if is_package else importer.rpartition(".")[0]
        try:
            return resolve_name("." * node.level + (node.module or ""), package)
        except ImportError:
            raise Raised("ImportError") from None

    def has_module(self, module: str) -> bool:
        parent = module.rpartition(".")[0]
        if module in self.modules:
            return True
        if self.owner(module) is None:
            return self.fallback is not None and self.fallback.has_module(module)
        if parent in self.modules:
            self.scope(parent)
        return module in self.deprecations.virtual

    def import_module(self, module: str) -> Module | ForeignName:
        if not self.covers(module):
            return ForeignName(module)
        if not self.has_module(module):
            self.misses.append(module.rpartition(".")[0])
            raise Raised("ModuleNotFoundError")
        return Module(module)

    def scope(self, module: str) -> Namespace:
        if module not in self._scopes:
            if parent := module.rpartition(".")[0]:
                self.scope(parent)
            if module not in self._scopes:
                self._load(module)
        return self._scopes[module]

    def starred(self, module: str) -> list[str]:
        """The names that `from module import *` binds."""
        if isinstance(self.import_module(module), ForeignName):
            return []
        try:
            return in_order(self.force(Link(module, "__all__")))
        except (Raised, Unknown):
            catalogued = self.fallback.names(module) if self.fallback and not self.owner(module) else ()
            return [name for name in catalogued or self.scope(module).names if not name.startswith("_")]

    def force(self, value: Any) -> Any:
        if isinstance(value, Link):
            value = self.locate(value.module, value.name).value
        if value is OPAQUE:
            raise Unknown
        return _FOREIGN_CONSTANTS.get(value.path, value) if isinstance(value, ForeignName) else value

    def locate(self, module: str, name: str) -> Located:
        """What `from module import name` gives; raises Raised where that would fail."""
        path = f"{module}.{name}"
        if isinstance(self.import_module(module), ForeignName):
            return Located(path, ForeignName(path))
        if self.owner(module) is None and path not in self.modules:
            return self._from_catalog(path)
        if (module, name) not in self._locating:
            self.scope(module)
            self._locating.add((module, name))
            try:
                if found := self._own(module, name):
                    return found
            finally:
                self._locating.discard((module, name))
        if self.has_module(path):
            return Located(path, Module(path))
        if module in self._loading:
            # A circle of imports that Python, entering it elsewhere, gets through.
            return Located(path, OPAQUE)
        self.misses.append(module)
        raise Raised("ImportError")

    def call(self, function: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        node = function.node
        is_plain = isinstance(node, ast.FunctionDef) and decorator_names(node) <= {"cache", "lru_cache"}
        if not is_plain or self._depth > _DEEPEST_CALL:
            raise Unknown
        scope = Namespace(function.scope.module, function.scope, is_function=True)
        positional = [parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args)]
        scope.names.update(zip(positional, args, strict=False), **kwargs)
        if node.args.vararg:
            scope.names[node.args.vararg.arg] = tuple(args[len(positional) :])
        if node.args.kwarg:
            scope.names[node.args.kwarg.arg] = OPAQUE
        self._depth += 1
        try:
            for name, default in signature(node.args).items():
                if name not in scope.names:
                    scope.names[name] = Executor(self, function.scope).value(default) if default else OPAQUE
            Executor(self, scope).run(node.body)
        except Returned as returned:
            return returned.value
        finally:
            self._depth -= 1
        return None

    def _load(self, module: str) -> None:
        scope = self._scopes[module] = Namespace(module)
        if module not in self._files or module in self.deprecations.virtual:
            return
        path, source = self._files[module]
        try:
            with warnings.catch_warnings(action="ignore"):
                body = ast.parse(source).body
        except (SyntaxError, ValueError) as error:
            self.problems.append(f"{path} can't be parsed: {error}")
            return
        definitions = [node for node in statements(body) if isinstance(node, DEFINITIONS)]
        inner = list(statements(definitions, into_definitions=True))
        scope.rebound = frozenset(
            name for node in inner if isinstance(node, ast.Global) for name in node.names
        )
        scope.mutated = frozenset(mutated_names(inner))
        scope.tables = constant_keys(body)
        # What a module holds must not depend on which look-up happened to load it.
        outer = self._depth, self._locating, self.warnings
        self._depth, self._locating = 0, set()
        self._loading.add(module)
        Executor(self, scope).run(body)
        self._loading.discard(module)
        self._depth, self._locating, self.warnings = outer

    def _own(self, module: str, name: str) -> Located | None:
        scope = self.scope(module)
        if name in scope.names:
            return self._follow(f"{module}.{name}", OPAQUE if scope.is_volatile(name) else scope.names[name])
        try:
            if target := self.deprecations.target(module, name):
                found = self.locate(*target.rsplit(".", 1))
                return Located(found.path, found.value, self.deprecations.successor(module, name))
            hook = scope.names.get("__getattr__")
            if isinstance(hook, Function) and module not in self.deprecations.targets:
                return self._ask(hook, f"{module}.{name}")
        except Raised:
            pass
        return None

    def _ask(self, hook: Function, path: str) -> Located:
        """Follows a module's `__getattr__`."""
        warnings_before = self.warnings
        try:
            result = self.call(hook, [path.rpartition(".")[2]], {})
        except Unknown:
            result = OPAQUE
        warned, self.warnings = self.warnings > warnings_before, warnings_before
        found = self._follow(path, result)
        self.warnings = warnings_before
        if warned and found.path != path:
            return Located(found.path, found.value, result.path)
        return found

    def _follow(self, path: str, value: object) -> Located:
        if isinstance(value, Link):
            found = self.locate(value.module, value.name)
            return Located(found.path, found.value)
        if isinstance(value, Class | Function):
            is_top_level = self.scope(value.scope.module).names.get(value.node.name) is value
            return Located(value.path if is_top_level else path, value)
        return Located(value.path if isinstance(value, Module | ForeignName | Catalogued) else path, value)

    def _from_catalog(self, path: str) -> Located:
        symbol = self.fallback.resolve(path) if self.fallback else None
        if symbol is None:
            if not self.covers(path):
                return Located(path, ForeignName(path))
            raise Raised("ImportError")
        if symbol.kind == "module":
            return Located(symbol.path, Module(symbol.path))
        if self.owner(symbol.path) is not None:
            return self.locate(*symbol.path.rsplit(".", 1))
        if symbol.kind in ("function", "value"):
            return Located(symbol.path, ForeignName(symbol.path))
        return Located(
            symbol.path, symbol.value if symbol.kind == "constant" else Catalogued(symbol.path, symbol)
        )
