"""Finds the project's files that an argument, a value or a piece of code names."""

from __future__ import annotations

import os
from collections.abc import Iterator

from leoflow_compiler.loading.code.descriptions import Description
from leoflow_compiler.loading.code.modules import Files
from leoflow_compiler.loading.code.pieces import Piece
from leoflow_compiler.loading.code.readings import reading_of
from leoflow_compiler.loading.code.steps import Step
from leoflow_shim.core.session import session


class NamedFiles:
    """One for each load. It remembers the folders that values name, for the code that reads those values."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._folders: dict[Step, list[str]] = {}

    def in_argument(self, described: Description) -> list[str]:
        paths = []
        for name in described.file_names:
            paths += self._files.absolute_paths_in(name)
        for name in described.handed_names:
            paths += self._files.paths_for(name, ())
        return paths

    def in_value(self, described: Description, file: str, step: Step) -> list[str]:
        """`file` is that of the code that reads the value, or empty."""
        beside = [os.path.dirname(file)] if file else []
        paths = []
        self._folders[step] = []
        for name in (*described.file_names, *described.handed_names):
            paths += self._files.paths_for(name, beside)
            self._folders[step] += filter(self._files.is_folder, self._files.absolute_paths_in(name))
        return paths

    def in_piece(self, piece: Piece, step: Step) -> Iterator[str]:
        """The files that it may open when it runs. Its step already leads to the values that it reads."""
        written = reading_of(piece).written
        if not written.files:
            return
        folders = self._folders_for(piece, step)
        for name in written.files:
            yield from self._files.paths_for(name, folders)
        # What a constructor made of a name is among the object's attributes.
        if not piece.name.endswith(".__init__"):
            for ending in written.endings:
                yield from self._files.paths_ending(ending, folders)

    def _folders_for(self, piece: Piece, step: Step) -> list[str]:
        folders = [os.path.dirname(piece.source.path)]
        for named in step.leads_to:
            folders += self._folders.get(named, ())
        for part in reading_of(piece).written.folders:
            for outer in dict.fromkeys([*folders, session.root]):
                inner = os.path.normpath(os.path.join(outer, part))
                if self._files.is_folder(inner):
                    folders.append(inner)
        return list(dict.fromkeys(folders))
