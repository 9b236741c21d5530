"""Finds the project's own modules, and runs them with the guards in."""

from __future__ import annotations

import importlib.machinery
import os
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from leoflow_artifact import archives
from leoflow_compiler.loading.outcome import MAX_FILE_BYTES, Job
from leoflow_compiler.loading.parse.source import SourceFile, loaded_file
from leoflow_shim.core.places import Place
from leoflow_shim.core.problems import extended
from leoflow_shim.core.session import DAG_MODULE_PREFIX, session
from leoflow_shim.core.suggest import did_you_mean
from leoflow_shim.guards.revealed import hide_names
from leoflow_shim.symbolic.assumptions import WORKING_DIRECTORY
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.files import disk, within
from leoflow_shim.symbolic.readings import collecting
from leoflow_shim.symbolic.shadows import sources_of
from leoflow_shim.symbolic.value import RuntimeValue


class WatchedSpec(importlib.machinery.ModuleSpec):
    """A module's text, as from `repr` or an f-string, takes the module's path from here."""

    was_read = False

    def __getattribute__(self, name: str) -> Any:
        if name == "origin":
            WatchedSpec.was_read = True
        return super().__getattribute__(name)


class ProjectModules:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._pythons_path = list(sys.path)
        # Nothing can be written during a load.
        self._answers: dict[tuple[object, str, bool], bool] = {}
        self.loaded: dict[str, ModuleType] = {}
        self.sources: dict[str, SourceFile] = {}

    def run_dag_file(self) -> ModuleType:
        file = self._job.file
        stem = os.path.basename(file).removesuffix(".py")
        if not file.endswith(".py"):
            message = "this is bytecode or a damaged archive, so its DAGs can't be read"
            session.stop("load-error", message, "pack the archive again, from the .py files", Place(file))
        if "." in stem and archives.holder_of(file):
            message = f"Airflow imports a zipped file by its name, and `{stem}` is no module's name"
            session.stop("load-error", message, "take the dot out of the name", Place(file))
        return self._create(DAG_MODULE_PREFIX + stem, file, None)

    def is_mounted(self, name: str) -> bool:
        """Whether `packages:` puts a folder at this name or above it."""
        return any(f"{name}.".startswith(f"{package}.") for package in self._job.packages)

    def holds(self, name: str, names: Sequence[str]) -> bool:
        top, *rest = name.split(".")
        file, folders = self._find(top, self._roots())
        if file and rest and not any(self._find(rest[0], folders)):
            # Airflow searches installed packages first, so `kubernetes.client` isn't in `dags/kubernetes/`.
            return not self._may_be_installed(top)
        if file or not folders:
            return bool(file)
        # A bare folder, such as `docker/`, yields to an installed package, so it must hold what is asked for.
        wanted = rest[:1] or [key for key in names if key != "*"]
        if not wanted:
            return top not in self._job.declared_modules
        if any(any(self._find(key, folders)) for key in wanted):
            return True
        if self._may_be_installed(top):
            return False
        return bool(archives.holder_of(folders[0])) or any(
            n.endswith(".py") for n in disk.names_in(folders[0])
        )

    def _may_be_installed(self, top: str) -> bool:
        return top in self._job.declared_modules or session.catalog.is_required(top)

    def load(self, name: str) -> ModuleType:
        if name in self.loaded:
            return self.loaded[name]
        parent_name, _, last = name.rpartition(".")
        if name in self._job.packages:
            folder = self._job.packages[name]
            init = os.path.join(folder, "__init__.py")
            return self._create(name, init if os.path.isfile(init) else None, [folder])
        parent = self.load(parent_name) if parent_name else None
        if name in self.loaded:
            return self.loaded[name]
        file, folders = self._find(last, list(getattr(parent, "__path__", ())) if parent else self._roots())
        if not file and not folders:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if not parent:
            self._check_searched(name, file or folders[0])
        module = self._create(name, file, folders or None)
        if parent:
            setattr(parent, last, module)
        return module

    def load_submodules(self, package: ModuleType, names: Sequence[str]) -> None:
        for name in getattr(package, "__all__", ()) if "*" in names else names:
            if not hasattr(package, name) and any(self._find(name, getattr(package, "__path__", ()))):
                self.load(f"{package.__name__}.{name}")

    def execute(self, module: ModuleType, file: str) -> None:
        with collecting() as secret, archives.open_binary(disk.admit(file, "read")) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
            if self._job.overlay:
                data = self._job.overlay.get(os.path.realpath(file), data)
        if len(data) > MAX_FILE_BYTES:
            message = f"this file is larger than {MAX_FILE_BYTES >> 20} MB"
            session.stop("limit-exceeded", message, "move its data to a file that it reads", Place(file))
        is_secret = bool(secret) and file != self._job.file
        source = SourceFile.parse(file, data, secret=is_secret)
        # Messages point past a module that may hold secrets, so that none shows its lines.
        session.files[file] = loaded_file(source.facts, source.text, in_project=not is_secret)
        if is_secret:
            session.saw_own_path |= source.facts.uses_own_path
        else:
            self.sources[file] = source
        session.module_names.add(module.__name__)
        vars(module)["__builtins__"] = session.builtins
        before = dict(vars(module))
        exec(source.code, vars(module))
        if is_secret:
            hide_names(vars(module), before, module.__name__, frozenset(secret))

    def file_of(self, dotted: str) -> str | None:
        file, folders = None, self._roots()
        for part in dotted.split("."):
            file, folders = self._find(part, folders)
        return file

    def places_of(self, dotted: str) -> list[str]:
        """Where the module is, less `.py`. A namespace package may be in several places."""
        parent, _, last = dotted.rpartition(".")
        if dotted in self._job.packages:
            return [self._job.packages[dotted]]
        file, folders = self._find(last, self.places_of(parent) if parent else self._roots())
        if file and not folders:
            return [file.removesuffix(".py")]
        return folders

    def text_of_module(self, dotted: str) -> str:
        """The source of the project's module with this name, or of the one that holds it."""
        file = self.file_of(dotted) or self.file_of(dotted.rpartition(".")[0])
        if file is None:
            return ""
        with collecting():
            return archives.read_bytes(file).decode(errors="replace")

    def extend_path(self, path: list[str], name: str) -> list[str]:
        """`pkgutil.extend_path`: the package's folders under every root."""
        parent, _, last = name.rpartition(".")
        folders = [
            os.path.join(root, last) for root in (self.loaded[parent].__path__ if parent else self._roots())
        ]
        return list(dict.fromkeys([*path, *filter(archives.isdir, folders)]))

    def help_for(self, name: str, otherwise: str) -> str:
        own = [
            entry.removesuffix(".py")
            for root in self._roots()
            if os.path.isdir(root)
            for entry in disk.names_in(root)
        ]
        help = f"{otherwise}, or its folder to `import_roots:`"
        guess = did_you_mean(name, own, "", in_code=True)
        return extended(guess, after=f" If not, {help}") if guess else help

    def _roots(self) -> list[str]:
        """What the file itself added to `sys.path` comes first."""
        added = [
            entry for entry in sys.path if isinstance(entry, RuntimeValue) or entry not in self._pythons_path
        ]
        usable = [
            entry
            for entry in added
            if not isinstance(entry, RuntimeValue) or isinstance(entry._leo.shadow, str)
        ]
        folders = [self._searched_folder(entry) for entry in usable]
        return [folder for folder in folders if within(folder, disk.folders)] + list(self._job.import_roots)

    def _searched_folder(self, entry: Any) -> str:
        """Where a folder is searched anyway, nothing depends on how the entry was worked out."""
        with disk.unguarded():
            plain = entry._leo.shadow if isinstance(entry, RuntimeValue) else entry
            folder = disk.in_checkout(os.path.abspath(plain))
        if folder in self._job.import_roots and sources_of(entry) <= {WORKING_DIRECTORY}:
            return folder
        return disk.in_checkout(disk.absolute(os.fspath(need(entry, "`sys.path`")), "`sys.path`"))

    def _find(self, name: str, roots: Sequence[str]) -> tuple[str | None, list[str]]:
        """The module's file and, for a package, its folders. A namespace package has no file."""
        portions = []
        for root in roots:
            base = os.path.join(root, name)
            if self.ask(archives.isdir, base):
                if self.ask(archives.isfile, init := os.path.join(base, "__init__.py")):
                    return init, [base]
                portions.append(base)
            if self.ask(archives.isfile, f"{base}.py"):
                return f"{base}.py", []
        return None, portions

    def ask(self, question: Callable[[str], bool], path: str) -> bool:
        # Only what is asked under the guards goes on record for the cache.
        key = question, path, disk.guarding
        if key not in self._answers:
            self._answers[key] = question(path)
        return self._answers[key]

    def _check_searched(self, name: str, path: str) -> None:
        folder = os.path.dirname(path.removesuffix(f"{os.sep}__init__.py"))
        if folder == self._job.unsearched_root and self._roots().count(folder) == 1:
            session.warn(
                "unsearched-import",
                f"`{name}` is only beside this file, and Airflow doesn't search subfolders of `dags`",
                "import it by its path from `dags`, or add its folder to `import_roots:` in leoflow.yaml",
            )

    def _create(self, name: str, file: str | None, folders: list[str] | None) -> ModuleType:
        module: Any = ModuleType(name)
        module.__spec__ = WatchedSpec(name, None, origin=file, is_package=folders is not None)
        module.__file__, module.__package__ = file, module.__spec__.parent
        if folders is not None:
            module.__path__ = module.__spec__.submodule_search_locations = folders
        self.loaded[name] = module
        sys.modules.setdefault(name, module)
        session.module_names.add(name)
        try:
            if file:
                self.execute(module, file)
        except BaseException:
            del self.loaded[name]
            raise
        return self.loaded[name]
