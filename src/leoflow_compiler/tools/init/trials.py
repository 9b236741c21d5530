"""Compiles a repository under settings that aren't written yet, with what those need fetched."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from leoflow_compiler.pipeline.profiles import merged
from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.pipeline.workspace import Progress, Workspace
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.sync.installer import NotFetched
from leoflow_compiler.tools.sync.steps import Sync


@dataclass
class Trials:
    """`settings` is always the text of a leoflow.yaml."""

    workspace: Workspace
    root: str
    files: list[str]
    on_progress: Progress
    # Is told of each fetch. With None, nothing is fetched.
    notice: Callable[[str], None] | None
    # Why each fetch failed.
    failures: list[str] = field(default_factory=list)

    def compile(self, settings: str) -> Compilation:
        with self._options(settings) as options:
            return merged(self.workspace.compile_profiles(self.files, options, self.on_progress))

    def fetch(self, settings: str, step: Callable[[Sync], None]) -> bool:
        """Whether nothing failed."""
        if self.notice is None:
            return True
        with self._options(settings) as options:
            config = self.workspace.projects(options).config_of(self.root, self.root)
            try:
                step(Sync(config, self.notice))
            except NotFetched as error:
                self.failures.append(str(error))
                return False
        return True

    @contextmanager
    def _options(self, settings: str) -> Iterator[Options]:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", dir=self.root, prefix=".leoflow-", suffix=".yaml"
        ) as trial:
            trial.write(settings)
            trial.flush()
            yield Options(config=trial.name, no_cache=True)
