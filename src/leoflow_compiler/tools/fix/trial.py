"""Compiles files with rewritten text held in memory, to find the changes that alter no artifact."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeAlias

from leoflow_artifact.document import from_document, to_json
from leoflow_artifact.values import Json
from leoflow_compiler.core.schema import load_schema
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Config
from leoflow_compiler.project.discover.safe_mode import passes_safe_mode
from leoflow_compiler.tools.fix import pods
from leoflow_compiler.tools.fix.changes import Migration
from leoflow_compiler.tools.fix.layout import render
from leoflow_compiler.tools.fix.leftovers import is_old_spelling
from leoflow_compiler.tools.fix.plan import Plan
from leoflow_compiler.tools.fix.templates import with_new_names

# By the real path of each file.
Chosen: TypeAlias = dict[str, list[Migration]]


class Trials:
    """Tests rewrites against `before`, the result of each unchanged file. No source file is written."""

    def __init__(self, workspace: Workspace, configs: Mapping[str, Config]) -> None:
        self._workspace = workspace
        self._configs = {file: _lenient(config) for file, config in configs.items()}
        # By the file, the version of Airflow and the rewritten modules.
        self._known: dict[tuple[str, int, frozenset[tuple[str, bytes]]], FileResult] = {}
        self._loaded: dict[str, set[str]] = {}
        self._is_equivalent = cache(_is_equivalent)
        self.before = self.compile(configs, {})
        for file, result in self.before.items():
            self._loaded[file] = {os.path.realpath(module) for module in (file, *result.modules)}

    def loaded_by(self, file: str) -> set[str]:
        return self._loaded[file]

    def compile(
        self, files: Iterable[str], texts: Mapping[str, bytes], airflow_version: int | None = None
    ) -> dict[str, FileResult]:
        """No file is compiled twice in the same state."""
        keys, configs, drafts = {}, {}, {}
        for file in files:
            version = airflow_version or self._configs[file].airflow_version
            drafts[file] = {path: texts[path] for path in self._loaded.get(file, ()) if path in texts}
            keys[file] = (file, version, frozenset(drafts[file].items()))
            if keys[file] not in self._known:
                configs[file] = replace(self._configs[file], airflow_version=version)
        for file, result in self._workspace.compile_drafts(configs, drafts).items():
            self._known[keys[file]] = result
        return {file: self._known[key] for file, key in keys.items()}

    def survey(self, files: Sequence[str], first_plans: Callable[[], Mapping[str, Plan]]) -> list[FileResult]:
        """The unchanged files as Airflow 3 sees them, for the findings that plans are made from.

        That takes another compile of an Airflow 2 file. So its first plans, which need no findings, are tried
        before: if they leave no old spelling, findings would add nothing, and that trial is the only one.
        """
        settled = {}
        if on_2 := [file for file in files if self._configs[file].airflow_version == 2]:
            texts = {}
            for path, plan in first_plans().items():
                if plan.changes:
                    texts[path] = render(plan.source, plan.changes)
            for file, new in self.compile(on_2, texts, 3).items():
                if self._builds_the_same(file, new) and not any(map(is_old_spelling, new.diagnostics)):
                    settled[file] = replace(new, diagnostics=())
        others = self.compile([file for file in files if file not in settled], {}, 3)
        return [*settled.values(), *others.values()]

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
        new_on_3 = self.compile(affected, texts, 3)
        # A changed default may be all that differs in Airflow 3, which the file's own version then shows.
        differing = [file for file in affected if not self._builds_the_same(file, new_on_3[file])]
        old_on_3 = self.compile(differing, {}, 3)
        for file, new in (new_on_3 | self.compile(differing, texts)).items():
            path = os.path.realpath(file)
            # Airflow would skip a file that lost its last mention of `airflow`.
            hidden = (
                path in texts
                and bool(new.dags)
                and passes_safe_mode(plans[path].source.tree.data)
                and not passes_safe_mode(texts[path])
            )
            breaks_on_3 = new_on_3[file].failed and not old_on_3[file].failed
            if hidden or breaks_on_3 or not self._builds_the_same(file, new):
                suspects |= self.loaded_by(file) & paths
        return suspects

    def _builds_the_same(self, file: str, new: FileResult) -> bool:
        before = {artifact.dag_id: artifact.text for artifact in self.before[file].artifacts}
        after = {artifact.dag_id: artifact.text for artifact in new.artifacts}
        if new.failed or before.keys() != after.keys():
            return False
        for name, text in before.items():
            if text != after[name] and not self._is_equivalent(text, after[name]):
                return False
        return True


def _is_equivalent(old_text: str, new_text: str) -> bool:
    """But for the two rewrites that show in an artifact: a pod's resources, and the names in a template."""
    old, new = _comparable(old_text), _comparable(new_text)
    for task in (*old["tasks"], *new["tasks"]):
        arguments = task.get("args", {})
        if arguments.pop(pods.OLD, None) or arguments.pop(pods.NEW, None):
            task.pop("from_source", None)
            task["templated_fields"] = sorted({*task.get("templated_fields", ())} - {pods.OLD, pods.NEW})
    return old == new or _with_new_templates(old) == _with_new_templates(new)


def _comparable(text: str) -> Json:
    """Any rewrite inside a function moves its fingerprint."""
    dag = from_document(json.loads(text)).without_fingerprints().without_details_for_airflow()
    return to_json(dag)


def _with_new_templates(value: object) -> object:
    if isinstance(value, str):
        return with_new_names(value)
    if isinstance(value, list):
        return list(map(_with_new_templates, value))
    if isinstance(value, dict):
        return {key: _with_new_templates(entry) for key, entry in value.items()}
    return value


def _lenient(config: Config) -> Config:
    """What the project has yet to declare has no bearing on a rewrite, and no old spelling may be hidden."""
    features = load_schema("leoflow")["properties"]["features"]["items"]["enum"]
    ignored = [rule for rule in config.ignore if not rule.startswith("airflow2-")]
    ignored.append("undeclared-provider")
    return replace(config, target=DEFAULT_TARGET, features=features, ignore=ignored, is_migrating=True)
