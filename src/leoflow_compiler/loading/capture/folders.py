"""The files in a folder that a task is pointed at, less what tools and runs leave there."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from leoflow_shim.symbolic.files import disk

DBT_PROJECT = "dbt_project.yml"
_LEFT_BY_DBT = frozenset({"target", "logs", "dbt_packages"})
_NEVER_READ = re.compile(r"\..*|__pycache__|node_modules|README(\.\w+)?")
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})


def files_under(top: str) -> Iterator[str]:
    pending = [top]
    for folder in pending:
        names = disk.names_in(folder)
        if not _ENVIRONMENT_MARKERS.isdisjoint(names):
            continue
        for name in names:
            path = os.path.join(folder, name)
            if _NEVER_READ.fullmatch(name) or (DBT_PROJECT in names and name in _LEFT_BY_DBT):
                continue
            if disk.is_secret(path):
                continue
            if not os.path.isdir(path):
                yield path
            elif not os.path.islink(path):
                pending.append(path)


def dbt_folders(root: str, files: list[str]) -> list[str]:
    """Of a dbt project that shares the root with everything else, only its own parts."""
    folders = [os.path.dirname(path) for path in files if os.path.basename(path) == DBT_PROJECT]
    if root in folders:
        folders.remove(root)
        parts = [DBT_PROJECT, "packages.yml", "selectors.yml", *_source_folders(root)]
        folders += [os.path.normpath(os.path.join(root, part)) for part in parts]
    return folders


def _source_folders(project: str) -> list[str]:
    import yaml

    try:
        with open(os.path.join(project, DBT_PROJECT), "rb") as file:
            settings = yaml.load(file, yaml.CSafeLoader)
    except (OSError, yaml.YAMLError):
        settings = None
    folders = []
    for kind in ("model", "macro", "seed", "snapshot", "test"):
        given = settings.get(f"{kind}-paths") if isinstance(settings, dict) else None
        folders += list(map(str, given)) if isinstance(given, list) else [f"{kind}s"]
    return folders
