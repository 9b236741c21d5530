"""The project's modules after a load, for the analysis of the code that tasks reach."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Mapping
from typing import Any

from leoflow_artifact import archives
from leoflow_compiler.loading.code.pieces import Source
from leoflow_compiler.loading.evaluate.project_modules import ProjectModules
from leoflow_compiler.loading.outcome import MAX_FILE_BYTES, Job
from leoflow_shim.symbolic.files import disk, within


class TracedProject:
    def __init__(self, job: Job, modules: ProjectModules) -> None:
        self._job, self._modules = job, modules
        self._sources: dict[str, Source | None] = {}
        self._namespaces = {vars(one).get("__file__"): vars(one) for one in modules.loaded.values()}
        self._places: dict[str, list[str]] = {}

    def namespace_at(self, path: str) -> Mapping[str, Any] | None:
        return self._namespaces.get(path)

    def loaded_paths(self) -> list[str]:
        return sorted(self._modules.sources)

    def import_roots(self) -> tuple[str, ...]:
        return self._job.import_roots

    def places_of(self, name: str) -> list[str]:
        if name not in self._places:
            self._places[name] = self._modules.places_of(name)
        return self._places[name]

    def is_package(self, place: str) -> bool:
        return self._modules.ask(archives.isdir, place)

    def source_at(self, path: str) -> Source | None:
        if path not in self._sources:
            self._sources[path] = self._source(path)
        return self._sources[path]

    def _source(self, path: str) -> Source | None:
        if not within(path, disk.folders) or within(path, disk.installed):
            return None
        if loaded := self._modules.sources.get(path):
            return Source(path, loaded.text)
        if not self._modules.ask(archives.isfile, path) or disk.is_secret(path):
            return None
        with archives.open_binary(path) as stream:
            data = stream.read(MAX_FILE_BYTES)
        if self._job.overlay:
            data = self._job.overlay.get(os.path.realpath(path), data)
        try:
            source = Source(path, importlib.util.decode_source(data))
            return source if source.outline else None
        except (SyntaxError, ValueError, RecursionError):
            return None
