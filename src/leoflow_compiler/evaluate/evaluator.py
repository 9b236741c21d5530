"""Evaluates files in forked processes, so that none can affect another, or hang the compiler."""

from __future__ import annotations

import contextlib
import gc
import importlib
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.evaluate.child import Child, Reply
from leoflow_compiler.evaluate.load import Loaded
from leoflow_compiler.evaluate.outcome import Evaluation, Job
from leoflow_shim import modules

if TYPE_CHECKING:
    from leoflow_compiler.evaluate.reuse import Pristine

# Besides the real imports: what the shim imports only when a file needs it.
_ON_DEMAND = ("croniter", "jsonschema", "leoflow_shim", "leoflow_artifact", "leoflow_compiler")
# Importing one of these does more than define names.
_ACTS_ON_IMPORT = ("antigravity", "this", "idlelib", "leoflow_compiler.evaluate.libraries")


class Evaluator:
    """It forks, so it must live in a process with one thread."""

    def __init__(self, *, reuse: bool = True) -> None:
        """Without `reuse`, every file gets a process of its own."""
        modules.use_catalog(Catalog())
        self._reuse = reuse
        self._catalog: str | None = None
        self._child: Child | None = None
        self._pristine: Pristine | None = None
        self._recorded = (0, 0, 0)
        self._last: Reply | None = None
        self._libraries: set[str] = set()
        self._airflow_names: set[str] = set()

    def evaluate(self, job: Job) -> Evaluation:
        loaded = self._load(job, reverse_sets=False)
        if loaded.unordered and loaded.evaluation.dags:
            reordered = self._load(job, reverse_sets=True).evaluation
            if [built.dag for built in reordered.dags] != [built.dag for built in loaded.evaluation.dags]:
                return replace(loaded.evaluation, order_dependent=loaded.unordered)
        return loaded.evaluation

    def _load(self, job: Job, reverse_sets: bool) -> Loaded:
        child, self._child = self._child, None
        if child and (
            job.project_catalog != self._catalog or job.memory_mb != child.memory_mb or job.real_imports
        ):
            child.stop()
            child = None
        child = child or self._fork(job)
        reply = child.load(job, reverse_sets)
        if not reply.reliable:
            child = Child(job.memory_mb, None)
            reply = child.load(job, reverse_sets)
        self._last, self._child = reply, child if reply.goes_on else None
        return reply.loaded

    def _fork(self, job: Job) -> Child:
        if job.project_catalog != self._catalog:
            self._catalog, self._last, self._pristine = job.project_catalog, None, None
            self._airflow_names.clear()
            modules.use_catalog(Catalog(Path(job.project_catalog) if job.project_catalog else None))
        if self._last:
            self._warm_up(self._last)
        return Child(job.memory_mb, None if job.real_imports else self._pristine)

    def _warm_up(self, last: Reply) -> None:
        """Files are alike, so what the last one had to load is loaded once here, for all later forks."""
        self._libraries.update(last.loaded.libraries)
        for name in sorted({*last.loaded.libraries, *last.modules} - sys.modules.keys()):
            if (modules.is_real(name) or name.startswith(_ON_DEMAND)) and not name.startswith(
                _ACTS_ON_IMPORT
            ):
                with contextlib.suppress(ImportError):
                    importlib.import_module(name)
        modules.prepare(set(last.loaded.airflow_names) - self._airflow_names)
        self._airflow_names.update(last.loaded.airflow_names)
        if self._reuse:
            from leoflow_compiler.evaluate.reuse import Pristine

            # The rules import things too, between two forks.
            known = len(sys.modules), len(self._libraries), len(self._airflow_names)
            if known != self._recorded or not self._pristine:
                self._pristine, self._recorded = Pristine(self._libraries), known
        gc.freeze()
