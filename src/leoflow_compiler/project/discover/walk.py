"""Walks a folder as Airflow walks its DAGs folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence

from leoflow_artifact import archives
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.core.paths import BUNDLE_LIST, RealPaths, folders_up_from, is_within
from leoflow_compiler.project.config.model import Config, mistake, refusal
from leoflow_compiler.project.discover.airflowignore import (
    Pattern,
    has_ignore_file,
    is_ignored,
    with_patterns_of,
)
from leoflow_compiler.project.discover.safe_mode import may_be_dag, zipped_dag_files
from leoflow_compiler.project.discover.settings import dags_folder_of

# A file or folder that marks the one holding it as a Python environment, a tool's cache or a bundle.
_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", BUNDLE_LIST)
_OF_TOOLS = (".git", ".github", ".hg", ".svn", ".leoflow")


def may_hold_dags(folder: str) -> bool:
    parent, name = os.path.split(folder)
    if name in _OF_TOOLS or any(os.access(f"{folder}/{marker}", os.F_OK) for marker in _MARKERS):
        return False
    # What is hidden beside the DAGs folder belongs to some tool.
    if name.startswith(".") and os.path.basename(parent) != "dags":
        return not os.path.isdir(os.path.join(parent, "dags"))
    return True


class Walk:
    """Finds the likely DAG files under one folder."""

    def __init__(self, top: str, config_of: Callable[[str], Config]) -> None:
        self._top, self._config_of = top, config_of
        self._root = config_of(top).root
        self._real_path = RealPaths().of
        # By real path: the path by which each folder was entered.
        self._entered = {self._real_path(top): top}
        self.unreadable_folders: list[str] = []
        # Each folder that holds any, with their paths from it.
        self.found = list(self._walk())

    def _walk(self) -> Iterator[tuple[str, list[str]]]:
        patterns_of = {self._top: self._patterns_above()}
        for folder, subfolders, names in os.walk(
            self._top, followlinks=True, onerror=lambda error: self.unreadable_folders.append(error.filename)
        ):
            patterns = self._patterns_in(folder, patterns_of.pop(folder))
            entered = []
            for name in sorted(subfolders):
                path = os.path.join(folder, name)
                if may_hold_dags(path) and not is_ignored(path, True, patterns) and self._enter(path):
                    patterns_of[path] = patterns
                    entered.append(name)
            subfolders[:] = entered
            if likely := self._likely_in(folder, names, patterns):
                yield folder, [file.removeprefix(os.path.join(folder, "")) for file in likely]

    def _patterns_above(self) -> Sequence[Pattern]:
        """So that compiling a subfolder skips the same files as compiling the project."""
        patterns: Sequence[Pattern] = []
        for folder in reversed(list(folders_up_from(self._top))):
            if folder != self._top and is_within(os.path.realpath(folder), self._root):
                patterns = self._patterns_in(folder, patterns)
        return patterns

    def _patterns_in(self, folder: str, inherited: Sequence[Pattern]) -> Sequence[Pattern]:
        if not has_ignore_file(folder):
            return inherited
        return with_patterns_of(folder, inherited, self._config_of(folder))

    def _likely_in(self, folder: str, names: list[str], patterns: Sequence[Pattern]) -> list[str]:
        likely = []
        for name in sorted(names):
            path = os.path.join(folder, name)
            if is_ignored(path, False, patterns):
                continue
            if archives.is_archive(path):
                likely += zipped_dag_files(path, self._config_of(folder))
            elif name.endswith(".py") and os.path.isfile(path) and may_be_dag(path, self._config_of(folder)):
                likely.append(path)
        return likely

    def _enter(self, folder: str) -> bool:
        """False for a folder that was visited, and for a link that leads above the walk's top."""
        resolved = self._real_path(folder)
        first = self._entered.get(resolved)
        if first is None and not is_within(self._real_path(self._top), resolved):
            self._entered[resolved] = folder
            return True
        dags = dags_folder_of(os.path.dirname(folder), self._root)
        if dags and (is_within(os.path.realpath(folder + "/.."), resolved) or is_within(first or "", dags)):
            link = folder if os.path.islink(folder) else first or folder
            message = "this link leads to a folder a second time, and Airflow then lists no DAG file at all"
            raise refusal(mistake(Span(link), message, "remove it, or list it in .airflowignore"))
        return False
