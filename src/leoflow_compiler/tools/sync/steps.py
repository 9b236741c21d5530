"""The three things that are fetched. Each step does nothing if its part is there, or isn't needed."""

from __future__ import annotations

import fcntl
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from packaging.requirements import Requirement

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.packages import AIRFLOW_ITSELF
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.dependencies import synced
from leoflow_compiler.project.dependencies.connectors import PROVIDER_PREFIX
from leoflow_compiler.project.dependencies.declared import declared_by, read_stated, refuse_mistakes
from leoflow_compiler.project.dependencies.installed import find_library
from leoflow_compiler.project.dependencies.libraries import is_airflows, wanted_libraries
from leoflow_compiler.project.dependencies.requirements import read_packages
from leoflow_compiler.project.own_catalog import damage_to, synced_catalog
from leoflow_compiler.tools.sync.installer import Installer, NotFetched, run_uv

# A worker may have imported these before a file loads, so a second copy would be used only at times.
_THE_WORKERS_OWN = (
    *("attrs", "croniter", "jinja2", "jsonschema", "markupsafe"),
    *("packaging", "pendulum", "python-dateutil", "pytz", "pyyaml"),
)


class Sync:
    """Of one project. Raises UsageError for a mistake in its package files."""

    def __init__(self, config: Config, notice: Callable[[str], None], *, may_build: bool = False) -> None:
        self._config, self._notice = config, notice
        self._shipped = Catalog()
        self._stated = read_stated(config, self._shipped)
        self._declared = declared_by(self._stated, config, self._shipped)
        self._installer = Installer(self._stated, self._declared, may_build)
        self.fetched_any = False
        # Without the names of providers, which may be in a catalog that is yet to be fetched.
        refuse_mistakes(read_packages(config).findings)

    def everything(self) -> list[str]:
        """Says what couldn't be fetched. One failure doesn't stop the other steps."""
        failures = []
        for step in (self.python, self.catalog, self.libraries):
            try:
                step()
            except NotFetched as error:
                failures.append(str(error))
        return failures

    def python(self) -> None:
        version = self._declared.missing_python
        if version is None or synced.worker_python(self._config)[1]:
            return
        # In the project's folder, where pyenv's commands stand for the project's Python.
        root, alone = self._config.root, ("--no-project", "--no-config")
        try:
            run_uv("python", "find", *alone, "--system", version, cwd=root)
        except NotFetched:
            raise NotFetched(
                f"the project needs Python {version}, which isn't installed. Get it with "
                f"`uv python install {version}`, or put it on PATH; then {synced.SYNC_HELP}"
            ) from None
        folder = synced.environment_folder(self._config, version)
        with self._fetching(f"leoflow's libraries for Python {version}", folder) as draft:
            run_uv("venv", *alone, "--relocatable", "--python", version, draft, cwd=root)
            options = ["--python", draft, "--compile-bytecode"]
            self._installer.install(list(map(Requirement, synced.own_requirements())), options, pinned=False)

    def catalog(self) -> None:
        needed = synced_catalog(self._config)
        if needed is None or (needed[0].exists() and not damage_to(needed[0])):
            return
        from leoflow_compiler.tools.catalog_builder import build_catalog, from_environment

        folder, names = needed
        shown = ", ".join(name.removeprefix(PROVIDER_PREFIX) for name in names)
        with self._fetching(f"the providers {shown}", str(folder)) as draft:
            sources = Path(draft, "sources")
            options = ["--target", str(sources), "--no-deps", "--python", sys.executable]
            options += ["--python-version", self._declared.python]
            self._installer.install(list(map(Requirement, names)), options)
            build_catalog(from_environment([sources], names), Path(draft), fallback=self._shipped)
            shutil.rmtree(sources)

    def missing_libraries(self) -> list[str]:
        version, executable = synced.worker_python(self._config)
        held = synced.synced_libraries(self._shelf(version), self._declared.constraints, version)
        path = [*filter(None, [held]), *_own_path(executable), *self._config.search_path]
        listed = [name for name in self._config.real_imports if not is_airflows(name)]
        return [name for name in listed if not self._is_in(name, path, version)]

    def libraries(self) -> None:
        version, executable = synced.worker_python(self._config)
        wanted = wanted_libraries(self._config, self._stated, self._shipped)
        missing = self.missing_libraries()
        if any(name in wanted for name in missing):
            path = [*_own_path(executable), *self._config.search_path]
            absent = [each for name, each in wanted.items() if not self._is_in(name, path, version)]
            self._fetch_libraries(absent, self._shelf(version), executable or sys.executable)
        if undeclared := [name for name in missing if name not in wanted]:
            raise NotFetched(
                f"`{undeclared[0]}` is listed under `real_imports:`, and no package file says where it comes "
                "from. Add its package to `dependencies:`, or its folder to PYTHONPATH"
            )

    def _shelf(self, python: str) -> str:
        wanted = wanted_libraries(self._config, self._stated, self._shipped)
        return synced.libraries_shelf(self._config, python, wanted.values(), self._declared.indexes)

    def _is_in(self, name: str, path: list[str], python: str) -> bool:
        found = find_library(name, path)
        return bool(found) and not found[0].unmet_pin(self._declared.constraints, python)

    def _fetch_libraries(self, requirements: list[Requirement], shelf: str, python: str) -> None:
        names = [each.name for each in requirements]
        # The shim stands in for Airflow and its providers.
        providers = [name for name in self._shipped.packages if name.startswith(PROVIDER_PREFIX)]
        excluded = {*AIRFLOW_ITSELF, *providers, *_THE_WORKERS_OWN} - set(names)
        with self._fetching(", ".join(names), os.path.join(shelf, os.urandom(8).hex())) as draft:
            options = ["--target", draft, "--python", python, "--compile-bytecode"]
            libraries = [each for each in requirements if each.name not in providers]
            if libraries:
                self._installer.install(libraries, options, excluded=sorted(excluded))
            # What a provider depends on isn't imported for it.
            if len(libraries) < len(requirements):
                of_providers = [each for each in requirements if each.name in providers]
                self._installer.install(of_providers, [*options, "--no-deps"])

    @contextmanager
    def _fetching(self, what: str, folder: str) -> Iterator[str]:
        """Gives a draft, which becomes the folder only once it is whole."""
        self._notice(f"Fetching {what}")
        os.makedirs(self._config.synced, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._config.synced, prefix=".draft-") as holder:
            draft = os.path.join(holder, "new")
            try:
                yield draft
            except NotFetched as error:
                raise NotFetched(f"couldn't fetch {what}:\n{error}") from None
            os.makedirs(os.path.dirname(folder), exist_ok=True)
            # Another command may have fetched the same meanwhile.
            with open(os.path.join(self._config.synced, ".lock"), "a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if os.path.exists(folder):
                    os.rename(folder, os.path.join(holder, "old"))
                os.rename(draft, folder)
        self.fetched_any = True


def _own_path(executable: str | None) -> list[str]:
    """Where a worker finds its own libraries."""
    if executable is None:
        return sys.path
    return [str(folder) for folder in Path(executable).parents[1].glob("lib/python*/site-packages")]
