"""Compiles files with rewritten text held in memory, to find the changes that alter no artifact."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from leoflow_compiler.core.schema import load_schema
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Config
from leoflow_compiler.project.discover.safe_mode import passes_safe_mode
from leoflow_compiler.tools.fix.changes import Migration
from leoflow_compiler.tools.fix.layout import render
from leoflow_compiler.tools.fix.plan import Plan

# By the real path of each file.
Chosen: TypeAlias = dict[str, list[Migration]]


class Trials:
    """Tests rewrites against `before`, the result of each unchanged file. No source file is written."""

    def __init__(self, workspace: Workspace, configs: Mapping[str, Config]) -> None:
        self._workspace = workspace
        self._configs = {file: _lenient(config) for file, config in configs.items()}
        self.before: dict[str, FileResult] = {}
        self.before = self.compile(configs, {})

    def loaded_by(self, file: str) -> set[str]:
        return {os.path.realpath(module) for module in (file, *self.before[file].modules)}

    def compile(
        self, files: Iterable[str], texts: Mapping[str, bytes], **settings: Any
    ) -> dict[str, FileResult]:
        configs = {file: replace(self._configs[file], **settings) for file in files}
        drafts = {}
        for file in configs:
            rewritten = self.loaded_by(file) & texts.keys() if texts else set()
            drafts[file] = {path: texts[path] for path in rewritten}
        return self._workspace.compile_drafts(configs, drafts)

    def harmless(self, plans: Mapping[str, Plan]) -> Chosen:
        """All at once where that works, which is nearly always, and the rest piece by piece."""
        chosen = {path: plan.changes for path, plan in plans.items() if plan.changes}
        waiting: Chosen = {}
        while suspects := self._suspects(plans, chosen, chosen):
            waiting |= {path: chosen.pop(path) for path in sorted(suspects)}
        # One change may pave the way for another, and a second run must find nothing to do.
        while waiting:
            refused = {path: self._admit(plans, chosen, path, changes) for path, changes in waiting.items()}
            if refused == waiting:
                break
            waiting = {path: changes for path, changes in refused.items() if changes}
        return chosen

    def _admit(
        self, plans: Mapping[str, Plan], chosen: Chosen, path: str, changes: Sequence[Migration]
    ) -> list[Migration]:
        """Add those that do no harm to `chosen`, and return the others."""
        more = {path: [*chosen.get(path, ()), *changes]}
        if not self._suspects(plans, chosen | more, [path]):
            chosen |= more
            return []
        if len(changes) == 1:
            return list(changes)
        halves = changes[: len(changes) // 2], changes[len(changes) // 2 :]
        return [change for half in halves for change in self._admit(plans, chosen, path, half)]

    def _suspects(self, plans: Mapping[str, Plan], chosen: Chosen, paths: Iterable[str]) -> set[str]:
        """Those of `paths` that some file loads whose artifacts come out otherwise."""
        paths = set(paths)
        affected = [
            file for file, old in self.before.items() if not old.failed and self.loaded_by(file) & paths
        ]
        needed = {path for file in affected for path in self.loaded_by(file)} & chosen.keys()
        texts = {path: render(plans[path].source, chosen[path]) for path in needed}
        suspects = set()
        for file, new in self.compile(affected, texts).items():
            path = os.path.realpath(file)
            # Airflow would skip a file that lost its last mention of `airflow`.
            hidden = (
                path in texts
                and bool(new.dags)
                and passes_safe_mode(render(plans[path].source, []))
                and not passes_safe_mode(texts[path])
            )
            if hidden or new.failed or artifacts_of(new) != artifacts_of(self.before[file]):
                suspects |= self.loaded_by(file) & paths
        return suspects


def artifacts_of(result: FileResult) -> dict[str, str]:
    return {artifact.dag_id: artifact.text for artifact in result.artifacts}


def _lenient(config: Config) -> Config:
    """What the project has yet to declare has no bearing on a rewrite, and no old spelling may be hidden."""
    features = load_schema("leoflow")["properties"]["features"]["items"]["enum"]
    ignored = [rule for rule in config.ignore if not rule.startswith("airflow2-")]
    ignored.append("undeclared-provider")
    return replace(config, target=DEFAULT_TARGET, features=features, ignore=ignored, is_migrating=True)
