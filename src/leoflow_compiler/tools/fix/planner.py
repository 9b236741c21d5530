"""Reads a project's Python files, and makes the plan for each that is asked for."""

from __future__ import annotations

import ast
import contextlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping

from leoflow_artifact import archives
from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.project.discover.walk import may_hold_dags
from leoflow_compiler.tools.fix import exports
from leoflow_compiler.tools.fix.bindings import Bindings
from leoflow_compiler.tools.fix.catalogs import Catalogs
from leoflow_compiler.tools.fix.family import Families
from leoflow_compiler.tools.fix.layout import render
from leoflow_compiler.tools.fix.plan import Plan
from leoflow_compiler.tools.fix.source import SourceText
from leoflow_compiler.tools.fix.syntax import Unreadable
from leoflow_compiler.tools.fix.tree import Tree

_WITH_OTHER_ARGUMENTS = [(old.rpartition(".")[2], move) for old, move in table.NAMES.items() if move.renamed]


def read_trees(paths: Iterable[str]) -> dict[str, Tree]:
    trees = {}
    for path in paths:
        if archives.isfile(path) and os.access(archives.on_disk(path), os.R_OK):
            trees[path] = Tree(path, archives.read_bytes(path))
    return trees


def files_under(roots: Iterable[str]) -> set[str]:
    """By real path."""
    paths: set[str] = set()
    for root in roots:
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = [name for name in subfolders if may_hold_dags(os.path.join(folder, name))]
            resolved = os.path.realpath(folder)
            for name in names:
                path = os.path.join(resolved, name)
                paths.add(os.path.realpath(path) if os.path.islink(path) else path)
    return paths


class Planner:
    """One state of the project: its files, what each DAG file loads, and what compiling them found."""

    def __init__(
        self,
        trees: Mapping[str, Tree],
        loads: Mapping[str, set[str]],
        catalogs: Catalogs,
        keeping: Container[str],
    ) -> None:
        """`keeping` are the files in which Airflow 2's defaults are to be written out."""
        self._trees = trees
        self._keeping = keeping
        self._catalogs = catalogs
        self.families = Families(trees, loads)
        self._taken = exports.taken_names(trees.values())
        self._findings: dict[str, list[Diagnostic]] = {}
        # Those that were made to be carried out.
        self._made: dict[str, Plan] = {}

    def take_findings(self, results: Iterable[FileResult]) -> None:
        """Until then, a plan holds only what the source alone shows."""
        self._findings = _findings_by_path(list(results))
        for path in self._findings:
            self._made.pop(path, None)

    def plans(self, paths: Iterable[str], to_edit: bool = True) -> dict[str, Plan]:
        """A file whose text can't be edited gets none."""
        plans = {}
        for path in sorted(paths):
            with contextlib.suppress(Unreadable):
                plans[path] = self._plan_to_edit(path) if to_edit else self._plan(path)
        return plans

    def _plan_to_edit(self, path: str) -> Plan:
        if path not in self._made:
            plan = self._plan(path)
            # Some nodes are first looked up as the text is put together.
            if plan.changes:
                render(plan.source, plan.changes)
            self._made[path] = plan
        return self._made[path]

    def _plan(self, path: str) -> Plan:
        source = SourceText(self._trees[path])
        exported = exports.exported_by(source.tree, self._taken)
        successors = self._catalogs.successors_for(path)
        bindings = Bindings(source, successors.concerns)
        family, findings = self.families.of(path), self._findings.get(path, [])
        return Plan(source, bindings, family, successors, exported, findings, path in self._keeping)

    def moves_around(self, path: str) -> list[table.Move]:
        """Those of the old classes that a file's family names, and whose arguments changed."""
        names: set[str] = set()
        for tree in self.families.of(path).trees:
            names.update(alias.name for alias in tree.all(ast.alias))
            names.update(attribute.attr for attribute in tree.all(ast.Attribute))
        return [move for name, move in _WITH_OTHER_ARGUMENTS if name in names]


def _findings_by_path(results: list[FileResult]) -> dict[str, list[Diagnostic]]:
    """The task that pushes an XCom counts only in code that belongs to one graph, on every path."""
    users = Counter(module for result in results for module in {result.file, *result.modules})
    findings = defaultdict(list)
    for result in results:
        for found in result.diagnostics:
            if not found.names("pushing-task") or (users[found.file] == 1 and _has_one_graph(result)):
                findings[os.path.realpath(found.file)].append(found)
    return findings


def _has_one_graph(result: FileResult) -> bool:
    """With no mapped task either: to name one of those gives a list."""
    if len(result.artifacts) != 1:
        return False
    dag = json.loads(result.artifacts[0].text)
    return not dag.get("assumes") and not any(
        "mapping" in one for one in (*dag["tasks"], *dag.get("groups", ()))
    )
