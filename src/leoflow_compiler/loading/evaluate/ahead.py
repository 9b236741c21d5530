"""Parses in a worker what its children will need, so that a helper is parsed once, not for each DAG file.

Nothing here can alter a result. All is kept by its text, and a child does for itself whatever was missed.
"""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Callable, Iterable

from leoflow_compiler.loading.code import pieces
from leoflow_compiler.loading.code.names import imports_in
from leoflow_compiler.loading.code.outline import ImportedName
from leoflow_compiler.loading.code.pieces import Piece, Source
from leoflow_compiler.loading.code.readings import reading_of
from leoflow_compiler.loading.evaluate.project_modules import ProjectModules
from leoflow_compiler.loading.outcome import Evaluation, Job
from leoflow_compiler.loading.parse import source as parsing
from leoflow_shim.core.real_modules import is_real
from leoflow_shim.guards.function_uses import functions_in

# A worker has no limit on time or memory, so it leaves large files to its children.
_LARGEST_BYTES = 300_000
# A larger worker is slower to fork.
_MOST_KEPT = 1000
# The child then meets the same, and reports it.
_FAILURES = (OSError, SyntaxError, ValueError, RecursionError, MemoryError)


class Ahead:
    """For one look at the disk."""

    def __init__(self) -> None:
        self._parsed: set[str] = set()
        self._texts: dict[str, str] = {}
        self._files_of: dict[tuple[str, tuple[str, ...]], list[str]] = {}

    def parse(self, job: Job, may_read: Callable[[str], bool]) -> None:
        """The DAG file, and the modules that its top level imports, however indirectly."""
        self._parse_all([job.file], job, may_read)

    def learn_from(self, evaluation: Evaluation, job: Job, may_read: Callable[[str], bool]) -> None:
        """Other files are likely to load the same helpers, and their tasks to reach the same code."""
        self._parse_all(evaluation.modules, job, may_read)
        for piece in _pieces_in(evaluation):
            if piece.source.path != job.file and len(piece.source.text) <= _LARGEST_BYTES:
                with contextlib.suppress(*_FAILURES):
                    reading_of(piece)
        for path, key in evaluation.functions_read:
            if path != job.file and path in self._texts:
                with contextlib.suppress(*_FAILURES), warnings.catch_warnings(action="ignore"):
                    functions_in(self._texts[path]).uses_of(key)

    def forget(self, dag_files: Iterable[str]) -> None:
        """Once they are compiled."""
        paths = set(dag_files)
        if len(outlined := pieces.outlined_paths()) > _MOST_KEPT:
            paths |= {*self._parsed, *outlined}
        self._parsed -= paths
        for path in paths:
            self._texts.pop(path, None)
        pieces.forget_outlines(paths)
        parsing.forget_parsed(paths)

    def _parse_all(self, paths: Iterable[str], job: Job, may_read: Callable[[str], bool]) -> None:
        pending = list(paths)
        while pending:
            path = pending.pop()
            if path in self._parsed:
                continue
            self._parsed.add(path)
            with contextlib.suppress(*_FAILURES):
                if may_read(path) and os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_BYTES:
                    text = self._texts[path] = _text_after_parsing(path, job)
                    for found in imports_in(Piece(Source(path, text), "top level")):
                        pending += self._files_run_by(found, path, job)

    def _files_run_by(self, found: ImportedName, importer: str, job: Job) -> list[str]:
        parts = [part for part in (*found.module.split("."), found.name) if part]
        if found.level:
            return _files_along(parts, os.path.normpath(os.path.join(importer, *[os.pardir] * found.level)))
        if parts[0] == "airflow" or is_real(parts[0]):
            return []
        key = ".".join(parts), job.import_roots
        if key not in self._files_of:
            self._files_of[key] = []
            for place in ProjectModules(job).places_of(parts[0]):
                self._files_of[key] += [f"{place}.py", *_files_along(parts[1:], place)]
        return self._files_of[key]


def _text_after_parsing(path: str, job: Job) -> str:
    with open(path, "rb") as file:
        data = file.read(_LARGEST_BYTES)
    if job.overlay:
        data = job.overlay.get(os.path.realpath(path), data)
    with warnings.catch_warnings(action="ignore"):
        return parsing.SourceFile.parse(path, data).text


def _files_along(parts: list[str], folder: str) -> list[str]:
    """Those that importing the dotted name from this package may run."""
    files = [os.path.join(folder, "__init__.py")]
    for part in parts:
        folder = os.path.join(folder, part)
        files += [f"{folder}.py", os.path.join(folder, "__init__.py")]
    return files


def _pieces_in(evaluation: Evaluation) -> set[Piece]:
    found: set[Piece] = set()
    for built in evaluation.dags:
        reaches = [*built.code_by_argument.values(), *(origin.code for origin in built.tasks.values())]
        for reach in {id(one): one for one in reaches}.values():
            found.update(reach.pieces, reach.looked_up)
    return found
