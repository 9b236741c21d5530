"""Small questions about absolute paths."""

from __future__ import annotations

import os
from collections.abc import Iterator


def folders_up_from(folder: str) -> Iterator[str]:
    """The folder, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def shown(path: str) -> str:
    """A path as messages give it: relative to the working directory."""
    return os.path.relpath(path)
