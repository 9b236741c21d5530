"""Imports, as the project's code sees them: Airflow is the shim, a few libraries and the project's own
modules really run, and anything else is symbolic."""

from __future__ import annotations

import builtins
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from leoflow_compiler.loading.evaluate.project_modules import ProjectModules
from leoflow_compiler.loading.evaluate.submodules import offer_submodules
from leoflow_compiler.loading.outcome import Job
from leoflow_compiler.loading.parse.expressions import HOST_ATTRIBUTES
from leoflow_shim.api.names import is_ours
from leoflow_shim.core.places import Place
from leoflow_shim.core.problems import Subject
from leoflow_shim.core.real_modules import is_real
from leoflow_shim.core.session import session
from leoflow_shim.guards.attributes import attribute
from leoflow_shim.guards.foreign import Foreign
from leoflow_shim.imports import modules
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.outcomes import may_raise
from leoflow_shim.symbolic.value import unknown


class Importer:
    """The `__import__` of the project's code: gives the shim, a project module, a real one or a stand-in."""

    def __init__(self, job: Job, project: ProjectModules) -> None:
        self._job, self._project = job, project
        self._foreign: dict[str, Foreign] = {}
        # The import statements that ran to their end, by file and last line.
        self.succeeded: set[tuple[str, int]] = set()
        # Libraries that were imported, which the next file may want too.
        self.libraries: set[str] = set()

    def __call__(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> Any:
        """Python's `__import__`."""
        if level:
            name = importlib.util.resolve_name("." * level + name, (globals or {}).get("__package__"))
        module = self._module(name, fromlist or ())
        result = self._with_names(module, name, fromlist) if fromlist else self._top_of(name, module)
        place: Place = session.here()
        self.succeeded.add((place.file, place.end_line))
        return result

    def import_module(self, name: str, package: str | None = None) -> Any:
        return self._module(importlib.util.resolve_name(need(name, "an import"), package), ())

    def find_spec(self, name: str, package: str | None = None) -> Any:
        """Asking whether a module is there is an optional import by other means."""
        name = importlib.util.resolve_name(need(name, "an import"), package)
        try:
            if not (is_real(name) or is_ours(name) or self._project.holds(name, ())):
                self._check_declared(name, is_provider=False, optional=True)
            elif session.catalog.package_of(name):
                self._check_declared(name, is_provider=True, optional=True)
        except ModuleNotFoundError:
            return None
        if "." in name and not (is_real(name) or is_ours(name) or self._project.holds(name, ())):
            return unknown(f"importlib.util.find_spec({name!r})", Source("import", name.partition(".")[0]))
        missing = is_ours(name) and not session.catalog.has_module(name)
        return None if missing else importlib.machinery.ModuleSpec(name, None)

    def _module(self, name: str, names: Sequence[str]) -> Any:
        if self._project.is_mounted(name):
            return self._project.load(name)
        if is_real(name):
            self.libraries.add(name)
            builtins.__import__(name, fromlist=names)
            offer_submodules(sys.modules[name.partition(".")[0]])
            return sys.modules[name]
        in_airflow = name.partition(".")[0] == "airflow"
        if not in_airflow and self._project.holds(name, names):
            return self._project.load(name)
        provider = session.catalog.package_of(name)
        if provider or not (in_airflow or is_ours(name)):
            self._check_declared(name, is_provider=bool(provider))
        if is_ours(name):
            return modules.import_module(name, names)
        if "." in name:
            # Only the package itself is declared.
            may_raise(name)
        return self._foreign_module(name)

    def _foreign_module(self, name: str) -> Foreign:
        if name not in self._foreign:
            self._foreign[name] = Foreign(name, module=True)
            parent, _, last = name.rpartition(".")
            if parent and not is_ours(parent):
                self._foreign_module(parent)._leo_values[last] = self._foreign[name]
        return self._foreign[name]

    def _top_of(self, name: str, module: Any) -> Any:
        """What `import a.b.c` binds."""
        while "." in name:
            name, _, last = name.rpartition(".")
            if is_real(name):
                return sys.modules[name.partition(".")[0]]
            parent: Any = self._project.loaded.get(name)
            if parent is None:
                parent = modules.airflow_module(name) if is_ours(name) else self._foreign_module(name)
                (parent._leo_values if isinstance(parent, Foreign) else vars(parent)).setdefault(last, module)
            module = parent
        return module

    def _with_names(self, module: Any, name: str, names: Sequence[str]) -> Any:
        """An object from which `from ... import` takes the names."""
        if module in (os, sys) and isinstance(module, ModuleType):
            return SimpleNamespace(
                **vars(module)
                | {key: attribute(module, key) for key in HOST_ATTRIBUTES if hasattr(module, key)}
            )
        if name in self._project.loaded:
            self._project.load_submodules(module, names)
        elif "*" in names and isinstance(module, Foreign):
            help = "import each name that is used, or list the package under `real_imports:` in leoflow.yaml"
            session.stop("opaque-structure", f"the names in `{name}` aren't known when compiling", help)
        elif "*" not in names and not is_real(name):
            return SimpleNamespace(**{key: self._name_in(module, name, key) for key in names})
        return module

    def _name_in(self, module: Any, name: str, key: str) -> Any:
        if self._project.is_mounted(f"{name}.{key}"):
            return self._project.load(f"{name}.{key}")
        if not isinstance(module, Foreign):
            return modules.import_name(name, key)
        may_raise(f"{name}.{key}")
        if not key.isupper() and session.would_catch(imports=True):
            # It will be tested to learn whether the import worked, and both outcomes are tried.
            return Foreign(f"{name}.{key}", module=key.islower(), definition=True)
        return getattr(module, key)

    def _check_declared(self, name: str, *, is_provider: bool, optional: bool = False) -> None:
        parts = name.split(".")
        if any(".".join(parts[:count]) in self._job.declared_modules for count in range(1, len(parts) + 1)):
            return
        shown = name if is_provider else parts[0]
        help = "add its package to `dependencies:` in leoflow.yaml"
        if optional or session.would_catch(imports=True):
            session.assumes.setdefault("imports", {})[shown] = None
            message = f"nothing declares `{shown}`, so this import is taken to fail"
            session.warn(
                "undeclared-import",
                message,
                f"if it is installed, {help}",
                cause=f"`{shown}`",
                subjects=(Subject("imports", shown),),
            )
            raise ModuleNotFoundError(f"No module named {shown!r}", name=shown)
        if not is_provider and shown not in self._foreign:
            message = f"`{shown}` is neither a module of this project nor a declared dependency"
            subjects = [Subject("imports", shown)]
            if not session.open_handlers:
                subjects.append(Subject("needed-module", shown))
            session.warn(
                "undeclared-import",
                message,
                self._project.help_for(shown, help),
                cause=f"`{shown}`",
                subjects=tuple(subjects),
            )
