"""Native imports: Airflow is the shim, the project is real, and other packages need the generic path."""

from __future__ import annotations

import importlib.machinery
import os
import re
import sys
import sysconfig
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from leoflow_artifact.airflow import airflow2
from leoflow_runner.native import NeedsAirflow
from leoflow_shim.api import names
from leoflow_shim.core.real_modules import REAL_PACKAGES
from leoflow_shim.core.session import session
from leoflow_shim.imports import modules

# Both leoflow and Airflow depend on these.
_SHARED = REAL_PACKAGES | {"requests"}
_OURS = [module.__path__[0] for name, module in sys.modules.items() if re.fullmatch(r"leoflow_[a-z]+", name)]
_NOT_THE_PROJECTS = tuple(
    os.path.join(folder, "")
    for folder in [*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), *_OURS]
)


def is_library(module: str) -> bool:
    top = module.partition(".")[0]
    return top in sys.stdlib_module_names or top in _SHARED


def is_projects(file: str | None) -> bool:
    return (
        file is not None and os.path.isabs(file) and not os.path.join(file, "").startswith(_NOT_THE_PROJECTS)
    )


class Finder:
    def __init__(self, roots: Sequence[str], packages: Sequence[str]) -> None:
        self._roots, self._packages = list(roots), packages
        # Kept beside the exception, which a bare `except:` may hide.
        self.obstacles: list[str] = []

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if is_library(name) or any(f"{name}.".startswith(f"{package}.") for package in self._packages):
            return None
        if names.is_ours(name):
            return self._airflow_spec(name)
        if "." in name or not is_projects(_importing_file()):
            return None
        own = importlib.machinery.PathFinder.find_spec(name, [*self._roots, *filter(is_projects, sys.path)])
        if own is None:
            self.obstacles.append(f"its file imports `{name}`")
            raise NeedsAirflow(self.obstacles[-1])
        return own

    def _airflow_spec(self, name: str) -> Any:
        known = session.catalog.has_module(name) or name in airflow2.old_modules()
        if not known and not ((target := names.target_of(name)) and target.symbol.kind == "module"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: Any) -> ModuleType:
        return modules.airflow_module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _importing_file() -> str:
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
        frame = frame.f_back
    return frame.f_code.co_filename
