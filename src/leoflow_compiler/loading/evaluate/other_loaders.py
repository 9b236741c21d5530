"""The ways to run the project's code without an `import` statement. Each gets the same guards."""

from __future__ import annotations

import importlib.machinery
import itertools
import os
from types import CodeType, ModuleType
from typing import Any

from leoflow_artifact.module_names import portable_module_name
from leoflow_compiler.loading.evaluate.importer import Importer
from leoflow_compiler.loading.evaluate.project_modules import ProjectModules
from leoflow_compiler.loading.outcome import Job
from leoflow_compiler.loading.parse.source import compile_guarded, loaded_file
from leoflow_shim.core import audit
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.files import disk

_REAL_EXEC_MODULE = importlib.machinery.SourceFileLoader.exec_module
_serials = itertools.count()


class _Loaders:
    def __init__(self, job: Job, project: ProjectModules, importer: Importer) -> None:
        self._job, self._project, self._importer = job, project, importer

    def exec_module(self, loader: Any, module: ModuleType) -> None:
        """For a file that is loaded by its path with importlib, or that a library imports."""
        with disk.unguarded():
            path = disk.in_checkout(os.path.abspath(loader.path))
        if not disk.guarding or not disk.holds_project_code(path):
            return _REAL_EXEC_MODULE(loader, module)
        disk.absolute(os.fspath(loader.path))
        module.__name__ = portable_module_name(module.__name__, path, self._job.root)
        return self._project.execute(module, path)

    def run_path(self, path_name: Any, init_globals: Any = None, run_name: Any = None) -> dict[str, Any]:
        path = disk.absolute(os.fspath(disk.admit(need(path_name, "a file to run"), "stat")))
        if os.path.isdir(path):
            path = os.path.join(path, "__main__.py")
        return self._run(path, run_name or "<run_path>", init_globals, "")

    def run_module(
        self, mod_name: Any, init_globals: Any = None, run_name: Any = None, alter_sys: Any = False
    ) -> Any:
        name = need(mod_name, "a module to run")
        path = self._project.file_of(name)
        if path is None:
            message = f"`{name}` is run here, and is no module of the project"
            session.stop("opaque-structure", message, "import what the DAG needs from it")
        return self._run(path, run_name or name, init_globals, name.rpartition(".")[0])

    def _run(self, path: str, name: str, init_globals: Any, package: str) -> dict[str, Any]:
        module = ModuleType(name)
        vars(module).update(init_globals or {}, __name__=name, __file__=path, __package__=package)
        self._project.execute(module, path)
        return vars(module)

    def reload(self, module: Any) -> Any:
        if isinstance(module, ModuleType) and module.__name__ in self._project.loaded and module.__file__:
            self._project.execute(module, module.__file__)
        return module

    def resolve_name(self, name: Any) -> Any:
        module, _, rest = need(name, "an import").partition(":")
        if not rest:
            module, _, rest = module.rpartition(".") if "." in module else (module, "", "")
        if not rest:
            return self._importer.import_module(module)
        first, *others = rest.split(".")
        found = getattr(self._importer(module, fromlist=[first]), first)
        for attribute in others:
            found = getattr(found, attribute)
        return found


def _compile_text(text: Any, mode: str) -> CodeType:
    name = f"<string {next(_serials)}>"
    text = text.lstrip() if mode == "eval" else text
    code, facts = compile_guarded(text, name, mode)
    source = text if isinstance(text, str) else text.decode(errors="replace")
    session.files[name] = loaded_file(facts, source, in_project=False)
    return code


def _refuse_unguarded_code(args: tuple[Any, ...]) -> None:
    """Whatever way is left, as through `code` or `timeit`, ends here."""
    if not disk.guarding or not isinstance(args[0], CodeType):
        return
    file = args[0].co_filename
    if (
        file not in session.files
        and os.path.isabs(file)
        and file.endswith(".py")
        and disk.holds_project_code(file)
    ):
        message = f"`{os.path.relpath(file, session.root)}` is run in a way that can't be followed"
        session.stop("opaque-structure", message, "import it, or run it with `runpy.run_path`")


def install(job: Job, project: ProjectModules, importer: Importer) -> None:
    loaders = _Loaders(job, project, importer)
    session.compile_text = _compile_text
    session.import_functions |= {
        "runpy.run_path": loaders.run_path,
        "runpy.run_module": loaders.run_module,
        "importlib.reload": loaders.reload,
        "importlib.__import__": importer,
        "builtins.__import__": importer,
        "pkgutil.resolve_name": loaders.resolve_name,
        "pydoc.locate": loaders.resolve_name,
    }

    def exec_module(loader: Any, module: ModuleType) -> None:
        loaders.exec_module(loader, module)

    importlib.machinery.SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
    audit.watch("exec", _refuse_unguarded_code)
