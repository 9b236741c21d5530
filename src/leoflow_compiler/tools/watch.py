"""Waits until something changes that a check depends on."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence

from leoflow_compiler.core.cache.states import state_of
from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.project.config.model import CONFIG_NAME
from leoflow_compiler.project.discover.walk import may_hold_dags

_PAUSE_SECONDS = 0.25
_DISCOVERED = (".py", ".zip", ".airflowignore", CONFIG_NAME)


class Watcher:
    """Polls, which works on mounted folders too. Make it before the first check, to miss no edit."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = [os.path.realpath(path) for path in paths]
        self._inputs: set[tuple[str, str]] = set()
        # Watched only while the settings are refused.
        self._suspects: set[tuple[str, str]] = set()
        self._looked_at = time.time_ns()
        self._states = self._look()

    def follow(self, compilation: Compilation) -> None:
        for result in compilation.files:
            self._add(result.inputs)
        for config in compilation.configs.values():
            self.follow_files([config.file or os.path.join(config.root, CONFIG_NAME)])
            if config.baseline:
                self.follow_files([os.path.join(config.root, config.baseline)])

    def follow_refusal(self, files: Sequence[str]) -> None:
        """Until the next change. The cure may be any new file or folder near the settings."""
        self.follow_files(files)
        for top in {os.path.dirname(file) for file in files if os.path.isfile(file)}:
            for folder, _ in _folders_under(top):
                self._suspects.add(("list", folder))
                self._states.setdefault(("list", folder), _state("list", folder))

    def follow_files(self, files: Iterable[str]) -> None:
        self._add(("read", file) for file in files)

    def wait(self) -> list[str]:
        """The paths that changed."""
        while True:
            time.sleep(_PAUSE_SECONDS)
            self._looked_at = time.time_ns()
            before, self._states = self._states, self._look()
            if changes := before.items() ^ self._states.items():
                for suspect in self._suspects - self._inputs:
                    del self._states[suspect]
                self._suspects = set()
                return sorted({path for (_, path), _ in changes})

    def _add(self, inputs: Iterable[tuple[str, str]]) -> None:
        for access, path in set(inputs) - self._inputs:
            self._inputs.add((access, path))
            state = _state(access, path)
            # A file that was written during the check may have been read before that.
            if not (isinstance(state, int) and state > self._looked_at):
                self._states.setdefault((access, path), state)

    def _look(self) -> dict[tuple[str, str], int | str]:
        watched = self._inputs | self._suspects
        for path in self._paths:
            watched.add(("read", path))
            for folder, names in _folders_under(path):
                for name in names:
                    if name.endswith(_DISCOVERED):
                        watched.add(("read", os.path.join(folder, name)))
        return {(access, path): _state(access, path) for access, path in watched}


def _folders_under(top: str) -> Iterator[tuple[str, list[str]]]:
    """Each with the names of its files."""
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if may_hold_dags(os.path.join(folder, name))]
        yield folder, names


def _state(access: str, path: str) -> int | str:
    """For a file, the time of its last change."""
    if access in ("list", "resolve"):
        return state_of(access, path)
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "missing"
    return status.st_ctime_ns if stat.S_ISREG(status.st_mode) else "present"
