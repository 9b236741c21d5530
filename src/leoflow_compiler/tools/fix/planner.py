"""Reads a project's Python files, and makes the plan for each that is asked for."""

from __future__ import annotations

import ast
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from leoflow_artifact import archives
from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.project.discover.walk import may_hold_dags
from leoflow_compiler.tools.fix import exports
from leoflow_compiler.tools.fix.catalogs import Catalogs
from leoflow_compiler.tools.fix.family import Families
from leoflow_compiler.tools.fix.plan import Plan
from leoflow_compiler.tools.fix.source import SourceText, Unreadable
from leoflow_compiler.tools.fix.tree import Tree


def read_sources(roots: Iterable[str], loads: Mapping[str, set[str]]) -> dict[str, bytes]:
    """By real path. A file that no compile loaded may still be imported on another path."""
    paths: set[str] = set()
    for loaded in loads.values():
        paths.update(loaded)
    for root in roots:
        paths.update(_python_files(root))
    sources = {}
    for path in paths:
        if archives.isfile(path) and os.access(archives.on_disk(path), os.R_OK):
            sources[path] = archives.read_bytes(path)
    return sources


def _python_files(root: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if may_hold_dags(os.path.join(folder, name))]
        for name in names:
            if name.endswith(".py"):
                yield os.path.realpath(Path(folder, name))


class Planner:
    """One state of the project: its texts, what each DAG file loads, and the results of compiling them."""

    def __init__(
        self,
        texts: Mapping[str, bytes],
        loads: Mapping[str, set[str]],
        results: Iterable[FileResult],
        catalogs: Catalogs,
    ) -> None:
        self._texts = texts
        self._catalogs = catalogs
        trees = {path: Tree(path, text) for path, text in texts.items()}
        self.families = Families(trees, loads)
        self._taken = exports.taken_names(trees.values())
        self._warned = defaultdict(set)
        for result in results:
            for found in result.diagnostics:
                if found.names("old-argument"):
                    self._warned[os.path.realpath(found.file)].add((found.line, found.column))

    def plans(self, paths: Iterable[str]) -> dict[str, Plan]:
        """A file that libcst can't represent gets none."""
        plans = {}
        for path in sorted(paths):
            family = self.families.of(path)
            exported = exports.exported_by(family.own, self._taken)
            try:
                source = SourceText(self._texts[path])
                successors = self._catalogs.successors_for(path)
                plans[path] = Plan(source, family, successors, exported, self._warned[path])
            except Unreadable:
                continue
        return plans

    def moves_around(self, path: str) -> list[table.Move]:
        """Those of the old classes that a file's family names."""
        names: set[str] = set()
        for tree in self.families.of(path).trees:
            names.update(alias.name for alias in tree.all(ast.alias))
            names.update(attribute.attr for attribute in tree.all(ast.Attribute))
        return [move for old, move in table.NAMES.items() if old.rpartition(".")[2] in names]
