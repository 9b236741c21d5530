"""The Python API, for a team's own policy tests. See docs/python-api.md."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag, Task
from leoflow_compiler.core.diagnostics import Diagnostic, UsageError
from leoflow_compiler.core.paths import shown
from leoflow_compiler.pipeline.baseline import with_baselines
from leoflow_compiler.pipeline.profiles import merged
from leoflow_compiler.pipeline.snippets import snippet_failures
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Options

__all__ = ["Dag", "Diagnostic", "Project", "Task", "UsageError", "check_rule_snippets", "load"]


@dataclass(frozen=True)
class Project:
    # Sorted by id. A file with errors gives none. Each profile's version of a DAG is here once.
    dags: tuple[Dag, ...]
    diagnostics: tuple[Diagnostic, ...]


def load(
    path: str | os.PathLike[str] = ".",
    *more: str | os.PathLike[str],
    config: str | os.PathLike[str] | None = None,
    features: Sequence[str] = (),
    ignore: Sequence[str] = (),
    profile: str | None = None,
) -> Project:
    """Compile DAG files or folders. A mistake in a DAG is a diagnostic; one in leoflow.yaml raises."""
    options = Options(
        features,
        ignore,
        config=None if config is None else os.fspath(config),
        target=DEFAULT_TARGET,
        profile=profile,
    )
    try:
        with Workspace() as workspace:
            compilation = with_baselines(merged(workspace.compile_profiles([path, *more], options)))
    except UsageError as error:
        causes = (
            f"{shown(found.file)}:{found.line}: {found.message}; {found.help}" for found in error.diagnostics
        )
        raise UsageError("\n".join([str(error), *causes]), error.diagnostics) from None
    artifacts = sorted(compilation.artifacts, key=lambda artifact: artifact.dag_id)
    return Project(
        tuple(from_document(json.loads(artifact.text)) for artifact in artifacts),
        tuple(compilation.diagnostics),
    )


def check_rule_snippets(project: str | os.PathLike[str] = ".") -> None:
    """Fail a test unless the project's own rules accept their valid snippets and report the others."""
    folder = os.fspath(project)
    with Workspace() as workspace:
        failures = snippet_failures(workspace, workspace.projects(Options()).config_of(folder, folder))
    if failures:
        raise AssertionError("\n".join(failures))
