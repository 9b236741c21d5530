"""One side of a comparison: the DAGs in an artifact, a DAG file, or a folder of either."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag
from leoflow_compiler.core.artifact_file import read_artifact
from leoflow_compiler.core.diagnostics import Diagnostic, UsageError
from leoflow_compiler.core.paths import ARTIFACT_NAME, shown
from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Options
from leoflow_compiler.project.discover.files import is_source
from leoflow_compiler.project.discover.walk import may_hold_dags
from leoflow_compiler.tools.diff.code import DagCode
from leoflow_compiler.tools.diff.references import Files

Progress = Callable[[int, int], None] | None


@dataclass
class Side:
    dags: dict[str, Dag] = field(default_factory=dict)
    # For each DAG, its project's root and the modules that it loaded. None for artifacts.
    origins: dict[str, tuple[str, Sequence[str]]] | None = None
    errors: list[Diagnostic] = field(default_factory=list)
    # The files with errors, as an artifact's `source` would name them, and the DAGs that they got to build.
    failed_sources: set[str] = field(default_factory=set)
    failed_dags: set[str] = field(default_factory=set)
    # Why any DAG at all may be missing.
    gaps: list[str] = field(default_factory=list)
    import_roots: set[str] = field(default_factory=set)
    # Those that its projects have, whichever was used.
    profiles: list[str] = field(default_factory=list)
    # How to name one of its files to the user.
    shown: Callable[[str], str] = shown
    files: Files = field(default_factory=Files)

    @property
    def failed(self) -> bool:
        return bool(self.errors or self.gaps)

    def code_of(self, dag: Dag) -> DagCode | None:
        return None if self.origins is None else DagCode(dag, *self.origins[dag.dag_id], self.files)


def load_side(path: str, options: Options, on_progress: Progress = None) -> Side:
    """A folder's sources are used if it has any, since artifacts beside them may be stale."""
    if not os.path.isdir(path) and not is_source(path):
        return _read([path])
    side = compile_side([path], options, on_progress)
    if side.dags or side.failed or not os.path.isdir(path):
        return side
    artifacts = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if may_hold_dags(os.path.join(folder, name)))
        artifacts += [os.path.join(folder, ARTIFACT_NAME)] * (ARTIFACT_NAME in names)
    return _read(artifacts) if artifacts else side


def compile_side(paths: Sequence[str], options: Options, on_progress: Progress = None) -> Side:
    compilation = compile_paths(paths, replace(options, target=DEFAULT_TARGET), on_progress)
    origins: dict[str, tuple[str, Sequence[str]]] = {}
    side = Side(origins=origins, errors=[one for one in compilation.diagnostics if one.severity == "error"])
    side.gaps += [f"the folder {shown(folder)} can't be read" for folder in compilation.unreadable_folders]
    for result in compilation.files:
        if not (config := compilation.configs.get(result.file)):
            continue
        side.import_roots |= {os.path.realpath(os.path.join(config.root, one)) for one in config.import_roots}
        side.profiles += [name for name in config.profiles if name not in side.profiles]
        if result.failed:
            side.failed_sources.add(os.path.relpath(result.file, config.root))
            side.failed_dags |= {dag.dag_id for dag in result.dags}
        for artifact in result.artifacts:
            if artifact.dag_id in side.dags:
                raise UsageError(
                    f"two projects define `{artifact.dag_id}`, {shown(origins[artifact.dag_id][0])} and "
                    f"{shown(config.root)}; name one project at a time"
                )
            side.dags[artifact.dag_id] = from_document(json.loads(artifact.text))
            origins[artifact.dag_id] = config.root, result.modules
    return side


def _read(paths: Sequence[str]) -> Side:
    side = Side()
    places: dict[str, str] = {}
    for path in paths:
        dag = from_document(read_artifact(path))
        if dag.dag_id in places:
            raise UsageError(f"{places[dag.dag_id]} and {path} both hold `{dag.dag_id}`; name one of them")
        side.dags[dag.dag_id], places[dag.dag_id] = dag, path
    return side
