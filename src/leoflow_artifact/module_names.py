"""The name that an artifact gives to a module that was loaded by its file's path."""

from __future__ import annotations

import os


def portable_module_name(name: str, file: str, root: str) -> str:
    """A name that was made from the file's absolute path gives way to its path in the project."""
    relative = os.path.relpath(file, root).removesuffix(".py")
    from_path = _letters(os.path.join(os.path.basename(os.path.dirname(file)), os.path.basename(file)))
    if not relative.startswith(os.pardir) and from_path in _letters(name):
        return relative.replace(os.sep, ".")
    return name


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
