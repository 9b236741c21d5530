"""The editor's names for files. It may reach them through symbolic links, and the compiler resolves those."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from pygls.uris import to_fs_path


class Document(NamedTuple):
    uri: str
    # None unless it is open.
    version: int | None = None


class Documents:
    def __init__(self) -> None:
        self._opened: dict[str, Document] = {}
        # By real path, the editor's name for each folder above a file that it has opened.
        self._folders: dict[Path, Path] = {}

    def note(self, uri: str, version: int) -> str:
        """Of a file that was opened or changed. Gives its path, as `path_of` does."""
        path = path_of(uri)
        if path and self.of(path).uri != uri:
            for folder in Path(to_fs_path(uri) or path).parents:
                self._folders[folder.resolve()] = folder
        if path:
            self._opened[path] = Document(uri, version)
        return path

    def close(self, uri: str) -> str:
        """Gives its path, or nothing if the file stays open under another name."""
        path = path_of(uri)
        if path not in self._opened or self._opened[path].uri != uri:
            return ""
        del self._opened[path]
        return path

    def of(self, path: str) -> Document:
        if path in self._opened:
            return self._opened[path]
        for folder in Path(path).parents:
            if folder in self._folders:
                return Document((self._folders[folder] / Path(path).relative_to(folder)).as_uri())
        return Document(Path(path).as_uri())


def path_of(uri: str) -> str:
    """The real one. Empty for a document that is no file."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return os.path.realpath(path) if path else ""
