"""Runs the rules that look across DAGs, and compiles the files that weren't named when one needs them."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from leoflow_artifact import archives
from leoflow_compiler.check.ignore import is_reported
from leoflow_compiler.check.rule import ProjectSummary
from leoflow_compiler.check.run import check_project, needs_project
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.pipeline.in_bounds import finding_in_bounds
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.discover.exclude import is_excluded
from leoflow_compiler.project.discover.projects import Projects
from leoflow_compiler.project.discover.walk import Walk

if TYPE_CHECKING:
    from leoflow_compiler.loading.redaction.messages import Redactor

Compile = Callable[[Mapping[str, Config]], Mapping[str, FileResult]]

# With these errors, a file's DAGs were still built whole.
_AFTER_LOADING = ("undeclared-provider", "undeclared-import", "unsupported-feature")


def findings_across_dags(
    results: Mapping[str, FileResult],
    configs: Mapping[str, Config],
    projects: Projects,
    compile_files: Compile,
    thorough: bool,
) -> dict[str, list[Diagnostic]]:
    """By the named file that they count against."""
    by_root: dict[str, dict[str, FileResult]] = defaultdict(dict)
    for file in sorted(results):
        by_root[configs[file].root][file] = results[file]
    findings = defaultdict(list)
    for named in by_root.values():
        config = configs[next(iter(named))]
        seen: set[tuple[str, str, Span, str | None]] = set()
        project, loaded = _project(named, config, projects, compile_files, thorough)
        # A summary holds only what an artifact does, unless its file has errors.
        exposed = [result for result in loaded if not result.cacheable]
        redactors = _redactors(exposed, config) if exposed else []
        for dag, finding in check_project(project):
            place = (dag.file, finding.rule, finding.span, finding.cause)
            if dag.file in named and place not in seen and is_reported(finding, config):
                seen.add(place)
                for redactor in redactors:
                    finding = redactor.diagnostic(finding)
                findings[dag.file].append(finding_in_bounds(finding, Bounds(config).holds))
    return findings


def _redactors(results: Sequence[FileResult], config: Config) -> list[Redactor]:
    # Imported late, since most runs have no use for it.
    from leoflow_compiler.pipeline.redact import redactor_for

    return [redactor_for(result, config) for result in results]


def _project(
    named: Mapping[str, FileResult],
    config: Config,
    projects: Projects,
    compile_files: Compile,
    thorough: bool,
) -> tuple[ProjectSummary, list[FileResult]]:
    dags = [dag for result in named.values() for dag in result.dags]
    rest = _Rest(config, projects, named)
    whole = rest.is_bounded and needs_project(dags, config, thorough)
    wanted: Sequence[str] = ()
    if whole:
        wanted = rest.own
    elif thorough and config.file and dags:
        ids = {dag.dag_id for dag in dags}
        wanted = [file for file in rest.own if not ids.isdisjoint(_words(file))]
    others = compile_files(dict.fromkeys(wanted, config))
    results = {**named, **others}
    uncertain = frozenset(file for file, result in results.items() if _is_uncertain(result))

    def surely_lacks(dag_id: str) -> bool:
        # A leoflow.yaml that names a DAG describes that one alone, and the others lie beyond it.
        return whole and not uncertain and not config.dag_id and not rest.may_hide(dag_id)

    unnamed = [dag for file in sorted(others) for dag in others[file].dags]
    return ProjectSummary(config, dags, unnamed, uncertain, surely_lacks, thorough), list(results.values())


def _is_uncertain(result: FileResult) -> bool:
    return any(
        found.rule == "assumed-unset" or (found.severity == "error" and found.rule not in _AFTER_LOADING)
        for found in result.diagnostics
    )


class _Rest:
    """A project's likely DAG files that weren't named. Nothing is read until it is asked for."""

    def __init__(self, config: Config, projects: Projects, named: Mapping[str, FileResult]) -> None:
        self._config, self._projects, self._named = config, projects, named
        self.is_bounded = config.file is not None or os.path.lexists(os.path.join(config.root, ".git"))

    @cached_property
    def _walk(self) -> Walk:
        root = self._config.root
        return self._projects.walks.get(root) or Walk(root, lambda folder: self._config)

    @cached_property
    def _is_own(self) -> dict[str, bool]:
        """False for a file that is excluded, or belongs to a project inside this one."""
        root, is_own = self._config.root, {}
        for folder, names in self._walk.found:
            inside, resolved = self._projects.root_of(folder, root) == root, os.path.realpath(folder)
            for file in (os.path.join(resolved, name) for name in names):
                if file not in self._named:
                    is_own[file] = inside and not is_excluded(file, self._config)
        return is_own

    @property
    def own(self) -> list[str]:
        return [file for file, is_own in self._is_own.items() if is_own]

    @cached_property
    def _words_passed_over(self) -> set[str]:
        return {word for file, is_own in self._is_own.items() if not is_own for word in _words(file)}

    def may_hide(self, dag_id: str) -> bool:
        return dag_id in self._words_passed_over or bool(self._walk.unreadable_folders)


def _words(file: str) -> set[str]:
    """Whatever could be a DAG's id in a file's text, and its name, from which ids are often made."""
    try:
        text = archives.read_bytes(file).decode(errors="replace")
        return {os.path.basename(file).removesuffix(".py"), *re.findall(r"[\w.-]+", text)}
    except OSError:
        return set()
