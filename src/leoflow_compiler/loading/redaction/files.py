"""The files that loading a DAG file read: its Python source, and the data."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from leoflow_artifact import archives
from leoflow_compiler.loading.redaction.patterns import IN_SETTINGS, find_secrets

# A key of YAML, JSON, INI, TOML or an env file, or the title of a section.
_KEY = re.compile(
    r"""^[ \t-]*(?:export )?[A-Za-z_][\w.-]*(?:[ \t]*:(?=\s)|[ \t]*=(?=[ \t]*[^\s=]))"""
    r"""|"[A-Za-z_][\w.-]*"[ \t]*:|^\[[A-Za-z_][\w. -]*\][ \t\r]*$""",
    re.MULTILINE,
)
_OPERATOR = re.compile(r"""^[ \t-]*(?:operator|decorator): +['"]?\w+(\.\w+)+['"]?\s*$""", re.MULTILINE)


@dataclass(frozen=True)
class DataFile:
    """A file that isn't Python, whose text may be secret."""

    path: str
    # From the project's root.
    name: str
    text: str

    @cached_property
    def values(self) -> str:
        """The text in lower case, less its keys. Each line keeps its number."""
        return _KEY.sub(" ", self.text).lower()

    @cached_property
    def keys(self) -> str:
        return " ".join(_KEY.findall(self.text))

    @cached_property
    def named_secrets(self) -> frozenset[str]:
        """What the file itself marks as secret, as by the key `password`."""
        return frozenset(match.value for match in find_secrets(self.text, IN_SETTINGS))

    @cached_property
    def defines_tasks(self) -> bool:
        """A DAG generator's definition is source, which messages must be able to quote."""
        return bool(_OPERATOR.search(self.text))

    def line_of(self, text: str) -> int | None:
        position = self.values.find(text.lower())
        if position < 0:
            return None
        return self.values.count("\n", 0, position) + 1


def read_leniently(path: str) -> str:
    """Empty for what is gone, or is no regular file."""
    if not archives.isfile(path):
        return ""
    try:
        with io.TextIOWrapper(archives.open_binary(path), encoding="utf-8-sig", errors="replace") as file:
            # Text in UTF-16 is then found too.
            return file.read().replace("\0", "")
    except OSError:
        return ""


def data_paths(inputs: Iterable[tuple[str, str]], modules: Collection[str]) -> list[str]:
    paths = []
    code = {*modules, *map(archives.on_disk, modules)}
    for access, path in sorted(inputs):
        is_code = path in code or path.endswith((".py", ".pyc"))
        if access == "read" and not is_code and "site-packages" not in path and os.path.isfile(path):
            paths.append(path)
    return paths


def read_data_files(paths: Iterable[str], root: str) -> list[DataFile]:
    return [DataFile(path, os.path.relpath(path, root), read_leniently(path)) for path in paths]
