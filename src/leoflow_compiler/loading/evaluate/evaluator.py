"""Evaluates files in forked processes, so that none can affect another, or hang the compiler."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import sys
from collections.abc import Iterable
from pathlib import Path

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.airflow2 import Airflow2Catalog
from leoflow_compiler.loading.evaluate.child import Reply, load_in_child
from leoflow_compiler.loading.evaluate.load import Loaded, Variation
from leoflow_compiler.loading.evaluate.variations import in_every_variation
from leoflow_compiler.loading.outcome import Evaluation, Job
from leoflow_compiler.loading.sandbox.process import Confine
from leoflow_shim.core.real_modules import is_real
from leoflow_shim.imports import modules

# Besides the real imports: what the shim imports only when a file needs it.
_ON_DEMAND = (
    "croniter",
    "jsonschema",
    "jsonschema_rs",
    "jsonschema_specifications",
    "leoflow_shim",
    "leoflow_artifact",
    "leoflow_compiler",
)
# Importing one of these does more than define names.
_ACTS_ON_IMPORT = ("antigravity", "this", "idlelib", "leoflow_compiler.loading.evaluate.libraries")
_PROGRAMS = frozenset({"__main__", "test", "tests", "turtledemo", "lib2to3", "benchmarks"})


def _catalog_for(job: Job) -> Catalog:
    folder = Path(job.project_catalog) if job.project_catalog else None
    if job.airflow2_releases is None:
        return Catalog(folder)
    return Airflow2Catalog(folder, job.airflow2_releases)


def _is_safe_to_import(name: str) -> bool:
    """The name comes from a child, and this process isn't confined."""
    parts = name.split(".")
    if not all(part.isidentifier() for part in parts) or not _PROGRAMS.isdisjoint(parts):
        return False
    return (is_real(name) or parts[0] in _ON_DEMAND) and not name.startswith(_ACTS_ON_IMPORT)


class Evaluator:
    """It forks for each load, so it must live in a process with one thread."""

    def __init__(self, meanwhile: Iterable[object] = ()) -> None:
        """It takes the steps of `meanwhile` while it waits for its children."""
        self._meanwhile = iter(meanwhile)
        modules.use_catalog(Catalog())
        self._catalog: object = (None, None)
        self._last: Reply | None = None
        self._airflow_names: set[str] = set()

    def evaluate(self, job: Job, confine: Confine | None = None) -> Evaluation:
        return in_every_variation(functools.partial(self._load, job, confine))

    def _load(self, job: Job, confine: Confine | None, variation: Variation) -> Loaded:
        if (job.project_catalog, job.airflow2_releases) != self._catalog:
            self._catalog, self._last = (job.project_catalog, job.airflow2_releases), None
            self._airflow_names.clear()
            modules.use_catalog(_catalog_for(job))
        if self._last:
            self._warm_up(self._last)
        self._last = load_in_child(job, variation, confine, self._meanwhile)
        return self._last.loaded

    def _warm_up(self, last: Reply) -> None:
        """Files are alike, so what the last one had to load is loaded once here, for all later forks."""
        for name in sorted({*last.loaded.libraries, *last.modules} - sys.modules.keys()):
            if _is_safe_to_import(name):
                with contextlib.suppress(ImportError):
                    importlib.import_module(name)
        modules.prepare(set(last.loaded.airflow_names) - self._airflow_names)
        self._airflow_names.update(last.loaded.airflow_names)
        gc.freeze()
