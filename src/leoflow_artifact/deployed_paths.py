"""A deployment's absolute paths, such as /opt/airflow/dags, and where they lie in a checkout."""

from __future__ import annotations

import builtins
import functools
import importlib.machinery
import io
import os
import pkgutil
import sys
from collections.abc import Mapping
from typing import Any


def in_checkout(path: str, paths: Mapping[str, str]) -> str:
    """The longest mapping that applies wins. A path that is in the checkout already stays."""
    mappings = {folder: folder for folder in paths.values()} | dict(paths)
    for deployed in sorted(mappings, key=len, reverse=True):
        if (path + os.sep).startswith(prefix := deployed.rstrip(os.sep) + os.sep):
            return mappings[deployed] + path[len(prefix) - 1 :]
    return path


def redirect(paths: Mapping[str, str]) -> None:
    """Make this process's own file access follow the mapping. Programs that it starts are beyond reach."""

    def redirected(real: Any) -> Any:
        @functools.wraps(real)
        def call(*args: Any, **kwargs: Any) -> Any:
            if (
                args
                and isinstance(args[0], str | os.PathLike)
                and isinstance(asked := os.fspath(args[0]), str)
            ):
                found = in_checkout(asked, paths)
                args = args if found == asked else (found, *args[1:])
            return real(*args, **kwargs)

        return call

    builtins.open = io.open = redirected(io.open)

    def finder_for(entry: str) -> Any:
        if (found := in_checkout(entry, paths)) == entry or not (finder := pkgutil.get_importer(found)):
            raise ImportError(entry)
        return finder

    sys.path_hooks.insert(0, finder_for)
    # A module that is loaded by its file's path is read past `open`.
    loader: Any = importlib.machinery.SourceFileLoader
    get_data = loader.get_data
    loader.get_data = lambda self, path: get_data(self, in_checkout(os.fspath(path), paths))
    for name in ("stat", "lstat", "access", "listdir", "scandir", "mkdir", "chdir"):
        setattr(os, name, redirected(getattr(os, name)))
