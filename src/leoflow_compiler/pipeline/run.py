"""For a caller that compiles only once."""

from __future__ import annotations

from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.pipeline.workspace import Paths, Progress, Workspace
from leoflow_compiler.project.config.model import Options


def compile_paths(
    paths: Paths,
    options: Options | None = None,
    on_progress: Progress | None = None,
    *,
    across_dags: bool = True,
    thorough: bool = False,
) -> Compilation:
    """`Workspace.compile`, in a workspace that ends with it."""
    with Workspace() as workspace:
        return workspace.compile(paths, options, on_progress, across_dags=across_dags, thorough=thorough)


def compile_profiles(
    paths: Paths,
    options: Options | None = None,
    on_progress: Progress | None = None,
    *,
    across_dags: bool = True,
) -> list[Compilation]:
    """`Workspace.compile_profiles`, in a workspace that ends with it."""
    with Workspace() as workspace:
        return workspace.compile_profiles(paths, options, on_progress, across_dags=across_dags)
