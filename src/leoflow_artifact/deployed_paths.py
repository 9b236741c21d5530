"""A deployment's absolute paths, such as /opt/airflow/dags, and where they lie in a checkout."""

from __future__ import annotations

import builtins
import functools
import io
import os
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
    for name in ("stat", "lstat", "access", "listdir", "scandir", "mkdir", "chdir"):
        setattr(os, name, redirected(getattr(os, name)))
