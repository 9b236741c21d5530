"""Finds out whether a part of an edit matters, by compiling its DAG files without it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable

from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.tools.diff.probes import Probe, Probes
from leoflow_compiler.tools.diff.sides import Side

# Past this many loads, a part counts as having no effect, and so its edit is named.
_MOST_LOADS = 200
# Likewise past both of these, since a load takes as long as its DAGs are large.
_FEW_LOADS, _MOST_TASKS = 5, 20_000


class Trials:
    """Unless the sides have workers, it starts some when the first trial needs them; `stack` ends them."""

    def __init__(self, old: Side, new: Side, stack: contextlib.ExitStack) -> None:
        self._sides, self._stack = (old, new), stack
        self._loads = self._tasks = 0
        self._workspace = new.workspace
        self._controls: dict[tuple[int, str, str], bool] = {}

    def has_effect(self, name: str, probe: Probe, probes: Probes, dag_files: Iterable[str]) -> bool:
        side = self._sides[probe.side]
        for dag_file in filter(side.compiled.__contains__, dag_files):
            if self._loads >= (_MOST_LOADS if self._tasks < _MOST_TASKS else _FEW_LOADS):
                return False
            result = self._compile(side, dag_file, name, probe.draft())
            if _is_as_before(side, dag_file, result):
                continue
            if not result.failed:
                return True
            # A draft has no comments, so it may fail for the lack of one that hid an error.
            key = probe.side, dag_file, name
            if key not in self._controls:
                control = self._compile(side, dag_file, name, probes.controls[probe.side]())
                self._controls[key] = _is_as_before(side, dag_file, control)
            if self._controls[key]:
                return True
        return False

    def _compile(self, side: Side, dag_file: str, name: str, draft: bytes) -> FileResult:
        if self._workspace is None:
            self._workspace = self._stack.enter_context(Workspace())
        self._loads += 1
        config, earlier = side.compiled[dag_file]
        dags = filter(None, (side.dags.get(one.dag_id) for one in earlier.artifacts))
        self._tasks += sum(len(dag.tasks) for dag in dags)
        drafts = {os.path.realpath(os.path.join(side.anchor, name)): draft}
        return self._workspace.compile_drafts({earlier.file: config}, {earlier.file: drafts})[earlier.file]


def _is_as_before(side: Side, dag_file: str, result: FileResult) -> bool:
    _, earlier = side.compiled[dag_file]
    return [one.text for one in result.artifacts] == [one.text for one in earlier.artifacts]
