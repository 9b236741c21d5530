"""Compiles a repository under settings that aren't written yet, with what those need fetched."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import yaml

from leoflow_compiler.core.diagnostics import Subject
from leoflow_compiler.pipeline.across_dags import findings_across_dags
from leoflow_compiler.pipeline.profiles import merged
from leoflow_compiler.pipeline.results import Compilation, FileResult
from leoflow_compiler.pipeline.workspace import Progress, Workspace
from leoflow_compiler.project.config.model import Config, Options
from leoflow_compiler.project.own_catalog import synced_catalog
from leoflow_compiler.tools.init.affected import Changes, Settings
from leoflow_compiler.tools.sync.installer import NotFetched
from leoflow_compiler.tools.sync.steps import Sync


class _Outcome(NamedTuple):
    """What one file gave under some settings."""

    settings: Settings
    # Under None, if those had no profiles.
    by_profile: dict[str | None, FileResult]

    def subjects(self) -> set[Subject]:
        named: set[Subject] = set()
        for result in self.by_profile.values():
            for found in result.diagnostics:
                named.update(found.subjects)
        return named


class Trials:
    """Compiles a file again only if the settings differ in a way that can affect it.

    `settings` is always the text of a leoflow.yaml.
    """

    def __init__(
        self,
        workspace: Workspace,
        root: str,
        files: list[str],
        on_progress: Progress,
        notice: Callable[[str], None] | None,
    ) -> None:
        """`notice` is told of each fetch. With None, nothing is fetched."""
        self._workspace, self._root, self._files = workspace, root, files
        self._on_progress, self._notice = on_progress, notice
        self._changes = Changes(root)
        self._outcomes: dict[str, list[_Outcome]] = defaultdict(list)
        # Why each fetch failed.
        self.failures: list[str] = []

    def compile(self, settings: str, *, sample: bool = False) -> Compilation:
        """With `sample`, a file that would be compiled again is left out if others had the same obstacles."""
        with self._options(settings) as options:
            # Declaring a provider that is pinned elsewhere may bring another catalog.
            parsed = {**yaml.safe_load(settings), "catalog": synced_catalog(self._config(options))}
            current = {}
            for file in self._files:
                if outcome := self._still_good(file, parsed):
                    current[file] = outcome
            stale = [file for file in self._files if file not in current]
            if chosen := self._sample_of(stale) if sample else stale:
                current |= self._compile(chosen, parsed, options)
            profiles = parsed.get("profiles") or [None]
            return merged([self._together(current, replace(options, profile=name)) for name in profiles])

    def _still_good(self, file: str, settings: Settings) -> _Outcome | None:
        for outcome in reversed(self._outcomes[file]):
            results = outcome.by_profile.values()
            if not any(self._changes.affect(result, outcome.settings, settings) for result in results):
                return outcome
        return None

    def _sample_of(self, files: Sequence[str]) -> list[str]:
        """Those never compiled, and enough others that each thing that their findings named is met again."""
        chosen = [file for file in files if not self._outcomes[file]]
        named = {file: self._outcomes[file][-1].subjects() for file in files if self._outcomes[file]}
        met: set[Subject] = set()
        for file in sorted(named, key=lambda file: -len(named[file])):
            if not named[file] <= met:
                chosen.append(file)
                met |= named[file]
        return chosen

    def _compile(self, files: Sequence[str], settings: Settings, options: Options) -> dict[str, _Outcome]:
        outcomes: dict[str, _Outcome] = {}
        for compilation in self._workspace.compile_profiles(
            files, options, self._on_progress, across_dags=False
        ):
            for result in compilation.files:
                outcome = outcomes.setdefault(result.file, _Outcome(settings, {}))
                outcome.by_profile[compilation.profile] = result
        for file, outcome in outcomes.items():
            self._outcomes[file].append(outcome)
        return outcomes

    def _together(self, outcomes: dict[str, _Outcome], options: Options) -> Compilation:
        """The results of one profile, with the findings across DAGs."""
        projects = self._workspace.projects(options)
        results = {}
        for file, outcome in sorted(outcomes.items()):
            if result := outcome.by_profile.get(options.profile) or outcome.by_profile.get(None):
                results[file] = result
        configs = dict.fromkeys(results, projects.config_of(self._root, self._root))
        for file, more in findings_across_dags(results, configs, projects, lambda _: {}, False).items():
            results[file] = results[file].adding(more)
        profiles = (options.profile,) if options.profile else ()
        return Compilation(tuple(results.values()), configs, profiles=profiles)

    def fetch(self, settings: str, step: Callable[[Sync], None]) -> bool:
        """Whether nothing failed."""
        if self._notice is None:
            return True
        with self._options(settings) as options:
            try:
                step(Sync(self._config(options), self._notice))
            except NotFetched as error:
                self.failures.append(str(error))
                return False
        return True

    def has_libraries(self, settings: str) -> bool:
        """Whether those of `real_imports` are there, or could be fetched."""
        if not self.fetch(settings, Sync.libraries):
            return False
        with self._options(settings) as options:
            return not Sync(self._config(options), lambda notice: None).missing_libraries()

    def _config(self, options: Options) -> Config:
        return self._workspace.projects(options).config_of(self._root, self._root)

    @contextmanager
    def _options(self, settings: str) -> Iterator[Options]:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", dir=self._root, prefix=".leoflow-", suffix=".yaml"
        ) as trial:
            trial.write(settings)
            trial.flush()
            yield Options(config=trial.name, no_cache=True)
