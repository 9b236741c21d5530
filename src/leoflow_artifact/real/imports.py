"""Makes a project's modules importable under real Airflow, as they were when it was compiled."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from leoflow_artifact.deployed_paths import in_checkout, redirect


class _Mounted:
    """Folders that are imported under another name than their own."""

    def __init__(self, folders: Mapping[str, str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        folders = [self._folders[name]] if name in self._folders else []
        if folders and os.path.isfile(init := os.path.join(folders[0], "__init__.py")):
            return importlib.util.spec_from_file_location(name, init, submodule_search_locations=folders)
        above = any(package.startswith(f"{name}.") for package in self._folders)
        if not folders and (not above or importlib.machinery.PathFinder.find_spec(name, path)):
            return None
        spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = folders
        return spec


def enter_project(
    root: str, import_roots: Iterable[str], packages: Mapping[str, str], paths: Mapping[str, str]
) -> None:
    """Paths are absolute, or relative to the root. As in Airflow, installed packages come first."""
    os.chdir(root)
    if paths:
        redirect(paths)
        if folder := os.environ.get("AIRFLOW__CORE__DAGS_FOLDER"):
            os.environ["AIRFLOW__CORE__DAGS_FOLDER"] = in_checkout(folder, paths)
    sys.path.extend(os.path.abspath(folder) for folder in import_roots)
    if packages:
        sys.meta_path.insert(
            0, _Mounted({name: os.path.abspath(folder) for name, folder in packages.items()})
        )
