"""Finds the packages that `real_imports` lists, without running them."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.import_names import import_names, well_known_distribution
from leoflow_compiler.project.config.model import Config, mistake
from leoflow_compiler.project.dependencies.libraries import is_airflows, is_providers_module
from leoflow_compiler.project.dependencies.python_version import RUNNING
from leoflow_compiler.project.dependencies.synced import SYNC_HELP, unmet_pin

if TYPE_CHECKING:
    from importlib.metadata import Distribution

# Some wheels ship these by accident.
_STRAYS = frozenset({"tests", "test", "docs", "examples"})
# They inspect frames and classes, which the guards would disturb, so they run as compiled libraries do.
_WORK_ON_CODE = frozenset({"pydantic", "typing_extensions"})
_UNDECLARED_HELP = f"add its package to `dependencies:`, and {SYNC_HELP}"


class Installed(NamedTuple):
    module: str
    # The folder from which it is imported.
    folder: str
    # None for a plain folder on PYTHONPATH.
    distribution: str | None
    # False for a library with compiled parts, which knows nothing of Airflow and is imported as it is.
    guarded: bool
    version: str | None = None

    def unmet_pin(self, pins: Sequence[Requirement], python: str) -> Requirement | None:
        if self.distribution is None or self.version is None:
            return None
        return unmet_pin(self.distribution, self.version, pins, python)


def find_installed(
    config: Config, synced: str | None, wanted: Mapping[str, Requirement], pins: Sequence[Requirement]
) -> Iterator[Installed | Diagnostic]:
    path = [*filter(None, [synced]), *sys.path, *config.search_path]
    for index, name in enumerate(config.real_imports):
        span = config.span_of("real_imports", index)
        if is_airflows(name):
            help = "remove it; a provider belongs under `connectors:`, and only a helper's module here"
            yield mistake(span, f"`{name}` is part of Airflow, which never runs when compiling", help)
        elif not (found := find_library(name, path)):
            help = SYNC_HELP if name in wanted else _UNDECLARED_HELP
            help += (
                f"; or install it beside leoflow (`pip install {_distribution(name, wanted)}`), "
                "activate the virtualenv that has it, or add its folder to PYTHONPATH"
            )
            yield mistake(span, f"`{name}` is listed under `real_imports:` but isn't installed", help)
        elif name in wanted and (pin := found[0].unmet_pin(pins, RUNNING)):
            message = f"`{name}` is installed at {found[0].version}, and the project pins {pin.specifier}"
            yield mistake(span, message, SYNC_HELP)
        else:
            yield from found


def _distribution(name: str, wanted: Mapping[str, Requirement]) -> str:
    if is_providers_module(name) and name in wanted:
        return f"--no-deps {wanted[name].name}"
    return well_known_distribution(name) or name


def find_library(name: str, path: list[str]) -> list[Installed]:
    """The top-level modules of a package, by its import name or its distribution's."""
    import importlib.metadata

    if is_providers_module(name):
        return _find_providers_module(name, path)
    module = name.partition(".")[0]
    if folder := _folder_of(module, path):
        names = (name, well_known_distribution(module) or module)
        named = [one for each in names for one in importlib.metadata.distributions(name=each, path=path)]
        beside = importlib.metadata.distributions(path=[folder])
        owner = named[0] if named else next((one for one in beside if module in _modules_of(one)), None)
        return [_installed(module, folder, owner)]
    if (owner := next(iter(importlib.metadata.distributions(name=name, path=path)), None)) is None:
        return []
    modules = sorted((_modules_of(owner) | import_names(canonicalize_name(name))) - _STRAYS)
    return [_installed(one, folder, owner) for one in modules if (folder := _folder_of(one, path))]


def _find_providers_module(name: str, path: list[str]) -> list[Installed]:
    """Providers share the folder `airflow`, so it is the list of files that tells which one has it."""
    import importlib.metadata

    stem = name.replace(".", "/")
    for folder in path:
        for file in (f"{stem}.py", f"{stem}/__init__.py"):
            if not os.path.isfile(os.path.join(folder, file)):
                continue
            for owner in importlib.metadata.distributions(path=[folder]):
                if f"{file}," in (owner.read_text("RECORD") or ""):
                    return [Installed(name, folder, canonicalize_name(owner.name), True, owner.version)]
            return [Installed(name, folder, None, guarded=True)]
    return []


def _installed(module: str, folder: str, owner: Distribution | None) -> Installed:
    if owner is None:
        return Installed(module, folder, None, guarded=True)
    compiled = module in _WORK_ON_CODE or any(file.suffix == ".so" for file in owner.files or ())
    needs_airflow = any("airflow" in line for line in owner.requires or ())
    guarded = needs_airflow or not compiled
    return Installed(module, folder, canonicalize_name(owner.name), guarded, owner.version)


def _modules_of(distribution: Distribution) -> set[str]:
    sources = [file for file in distribution.files or () if file.suffix in (".py", ".so")]
    return {file.parts[0].partition(".")[0] for file in sources}


def _folder_of(module: str, path: list[str]) -> str | None:
    if not module.isidentifier():
        return None
    spec = importlib.machinery.PathFinder.find_spec(module, path)
    if spec is None and sysconfig.get_path("purelib") in path:
        # This also knows the editable installs of the running environment.
        spec = importlib.util.find_spec(module)
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return os.path.dirname(place) if place else None
