"""The catalog by which each file is rewritten."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.paths import folders_up_from
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.own_catalog import open_catalog
from leoflow_compiler.tools.fix.successors import Successors


class Catalogs:
    """A file goes by the project that loads it, else by the nearest one that holds it."""

    def __init__(self, configs: Mapping[str, Config], loaded_by: Callable[[str], set[str]]) -> None:
        self._shipped = Successors(Catalog())
        self._by_root: dict[str, Successors] = {}
        self._by_file: dict[str, Successors] = {}
        for file, config in sorted(configs.items()):
            if config.root not in self._by_root:
                self._by_root[config.root] = Successors(open_catalog(config))
            for path in loaded_by(file):
                self._by_file.setdefault(path, self._by_root[config.root])

    def successors_for(self, path: str) -> Successors:
        if path in self._by_file:
            return self._by_file[path]
        for folder in folders_up_from(path):
            if folder in self._by_root:
                return self._by_root[folder]
        return self._shipped
