"""The listed packages are loaded as the project's modules are, but messages point past them."""

from __future__ import annotations

import builtins
import importlib.util
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import ModuleType
from typing import Any

from leoflow_compiler.loading.evaluate.importer import Importer
from leoflow_compiler.loading.evaluate.libraries import guards, needed, provider_methods
from leoflow_compiler.loading.evaluate.libraries.sources import library_source
from leoflow_compiler.loading.evaluate.project_modules import ProjectModules
from leoflow_compiler.loading.outcome import Job
from leoflow_shim.api.names import is_ours
from leoflow_shim.core.real_modules import is_real
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.files import disk

_OF_SETTINGS = ("assumed-unset", "assumed-environment")

# All else that Cosmos or a provider imports, such as dbt or a cloud's client, only serves running tasks and
# stays symbolic.
_BUILD_ALONE = ("cosmos", "airflow")
_COSMOS_NEEDS = ("aenum", "deprecation")


@contextmanager
def _unreported() -> Iterator[None]:
    """The author can do nothing about what a library imports, but must know of a setting that it reads."""
    start = len(session.findings)
    try:
        yield
    finally:
        session.findings[start:] = [
            one for one in session.findings[start:] if one.severity == "error" or one.rule in _OF_SETTINGS
        ]


class ModulesWithLibraries(ProjectModules):
    def __init__(self, job: Job) -> None:
        if any(one.module == "cosmos" for one in job.real_imports):
            # Later, the libraries that this needs would be taken for those of Cosmos.
            importlib.import_module("leoflow_compiler.loading.dbt.freshness")
        sys.path += [folder for folder in job.search_path if folder not in sys.path]
        synced = [job.synced_libraries] if job.synced_libraries else []
        sys.path[:0] = synced
        super().__init__(job)
        self._dbt_manifests = job.dbt_manifests
        self._listed = {one.module: one.folder for one in job.real_imports if one.guarded}
        folders = [one.folder for one in job.real_imports]
        provider_methods.folders += [one.folder for one in job.real_imports if is_ours(one.module)]
        disk.installed = [*synced, *job.search_path, *needed.SITE_FOLDERS, *folders]

    def is_listed(self, name: str) -> bool:
        """A package, or one of a provider's modules, with all beneath it."""
        return any(f"{name}.".startswith(f"{one}.") for one in self._listed) and not is_real(name)

    def is_mounted(self, name: str) -> bool:
        return self.is_listed(name) or super().is_mounted(name)

    def load(self, name: str) -> ModuleType:
        if name in self.loaded or not self.is_listed(name):
            return super().load(name)
        parent = name.rpartition(".")[0]
        is_inner = self.is_listed(parent)
        if is_inner:
            folders = getattr(self.load(parent), "__path__", ())
        else:
            folders = [os.path.join(self._listed[name], *name.split(".")[:-1])]
        found = self._find(name.rpartition(".")[2], folders)
        if is_inner and (any(found) or is_ours(name)):
            return super().load(name)
        # What has no source may be a compiled extension.
        return self._create(name, found[0], found[1] or None) if any(found) else importlib.import_module(name)

    def execute(self, module: ModuleType, file: str) -> None:
        if module.__name__ not in self.loaded or not self.is_listed(module.__name__):
            return super().execute(module, file)
        session.module_names.add(module.__name__)
        vars(module).update(guards.GLOBALS, __builtins__=session.builtins)
        # `importlib.resources` finds a package's data through its loader.
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = importlib.machinery.SourceFileLoader(
            module.__name__, file
        )
        with self._adapting(module), _unreported(), guards.importing():
            return exec(library_source(file).code, vars(module))

    def _adapting(self, module: ModuleType) -> AbstractContextManager[None]:
        if not module.__name__.startswith("cosmos."):
            return nullcontext()
        from leoflow_compiler.loading.evaluate.libraries.cosmos import adapting

        return adapting(module, self._dbt_manifests)


class ImporterWithLibraries(Importer):
    """An import statement in a library is the library's own business. A name that it imports by
    `import_module` or `import_string` comes from the project's files, and is treated as the author's."""

    def __init__(self, job: Job, project: ModulesWithLibraries) -> None:
        super().__init__(job, project)
        self._unguarded = {one.module for one in job.real_imports if not one.guarded}
        self._in_library = False
        self._is_listed = project.is_listed
        needed.install(self._import_for_library, project.is_listed)

    def __call__(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> Any:
        if level:
            name = importlib.util.resolve_name("." * level + name, (globals or {}).get("__package__"))
        by_library = guards.is_library(globals or {})
        if by_library and globals["__name__"].partition(".")[0] in _BUILD_ALONE and name not in _COSMOS_NEEDS:
            return self._import_for_library(name, fromlist)
        if name.partition(".")[0] in self._unguarded or (by_library and self._is_needed(name, fromlist)):
            return builtins.__import__(name, fromlist=fromlist)
        if by_library:
            return self._import_for_library(name, fromlist)
        return super().__call__(name, fromlist=fromlist)

    def _is_needed(self, name: str, names: Sequence[str]) -> bool:
        top = name.partition(".")[0]
        if top == "airflow" or is_ours(name) or is_real(name) or self._project.is_mounted(name):
            return False
        if top in self._project.loaded:
            return False
        # As in Airflow, what is installed comes before the project's own modules.
        installed = top in sys.modules or importlib.machinery.PathFinder.find_spec(top, disk.installed)
        # It counts on the deployment for this package, which is a stand-in as it is for the project's code.
        if not installed and top in self._job.declared_modules and not session.would_catch(imports=True):
            return False
        return bool(installed) or not self._project.holds(name, names or ())

    def _import_for_library(self, name: str, names: Sequence[str]) -> Any:
        # A provider that it only probes for need not be declared; one that a task uses is checked anyway.
        outer, self._in_library = self._in_library, True
        try:
            with _unreported():
                return super().__call__(name, fromlist=names)
        finally:
            self._in_library = outer

    def _module(self, name: str, names: Sequence[str]) -> Any:
        if name.partition(".")[0] in self._unguarded:
            builtins.__import__(name)
            return sys.modules[name]
        return super()._module(name, names)

    def _name_in(self, module: Any, name: str, key: str) -> Any:
        # Another of the provider's modules may offer what a listed one defines.
        symbol = session.catalog.resolve(f"{name}.{key}") if name not in self._project.loaded else None
        if symbol and symbol.kind != "module":
            home, _, own_name = symbol.path.rpartition(".")
            if self._is_listed(home):
                return getattr(self._project.load(home), own_name)
        return super()._name_in(module, name, key)

    def _check_declared(self, name: str, *, is_provider: bool, optional: bool = False) -> None:
        if not self._in_library:
            super()._check_declared(name, is_provider=is_provider, optional=optional)
