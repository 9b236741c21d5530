"""One side of a comparison: the DAGs in an artifact, a DAG file, or a folder of either."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag
from leoflow_compiler.analysis.ingredients import Recipes, recipes_from_json
from leoflow_compiler.core.artifact_file import read_artifact
from leoflow_compiler.core.diagnostics import Diagnostic, UsageError
from leoflow_compiler.core.paths import ARTIFACT_NAME, is_within, shown
from leoflow_compiler.pipeline.baseline import with_baselines
from leoflow_compiler.pipeline.results import FileResult, in_order
from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Config, Options
from leoflow_compiler.project.discover.files import is_source
from leoflow_compiler.project.discover.walk import may_hold_dags
from leoflow_compiler.tools.diff.statements import may_build_a_dag

Progress = Callable[[int, int], None] | None


class Load(NamedTuple):
    """What compiling one DAG file took, and gave."""

    # Itself, its modules and the data that it read, named from the side's anchor.
    files: frozenset[str]
    dag_ids: frozenset[str]
    # The files of dbt projects, which count only through the fingerprints of tasks.
    excerpted: frozenset[str] = frozenset()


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
    # By DAG. Empty for artifacts.
    recipes: dict[str, Recipes] = field(default_factory=dict)
    # The errors that a baseline accepts. They are left out of `errors`, but their files still fail.
    accepted: list[Diagnostic] = field(default_factory=list)
    # The folder from which a file has the same name on both sides. Empty for artifacts.
    anchor: str = ""
    roots: set[str] = field(default_factory=set)
    # By DAG file.
    loads: dict[str, Load] = field(default_factory=dict)
    compiled: dict[str, tuple[Config, FileResult]] = field(default_factory=dict)
    # The one that compiled it, if that is still open.
    workspace: Workspace | None = None

    def name_of(self, path: str) -> str:
        if path.startswith(self.anchor + os.sep) and self.anchor:
            return os.path.normpath(path[len(self.anchor) :].lstrip(os.sep))
        return os.path.relpath(path, self.anchor)

    def shown_name(self, name: str) -> str:
        return self.shown(os.path.normpath(os.path.join(self.anchor, name)))

    @property
    def failed(self) -> bool:
        return bool(self.errors or self.gaps)

    def traced_in(self, name: str, dag_ids: Iterable[str]) -> set[str]:
        """The names of the pieces of this file that these DAGs reach."""
        found = set()
        for dag_id in dag_ids:
            if self.origins and dag_id in self.recipes:
                file = os.path.relpath(os.path.join(self.anchor, name), self.origins[dag_id][0])
                for one in self.recipes[dag_id].ingredients():
                    if one.file == file and one.kind != "value":
                        found.add(one.name)
        return found


def load_side(path: str, options: Options, on_progress: Progress = None) -> Side:
    """A folder's sources are used if it has any, since artifacts beside them may be stale."""
    if not os.path.isdir(path) and not is_source(path):
        return _read([path])
    side = compile_side([path], options, on_progress)
    if side.dags or side.failed or side.accepted or not os.path.isdir(path):
        return side
    artifacts = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if may_hold_dags(os.path.join(folder, name)))
        artifacts += [os.path.join(folder, ARTIFACT_NAME)] * (ARTIFACT_NAME in names)
    return _read(artifacts) if artifacts else side


def compile_side(
    paths: Sequence[str],
    options: Options,
    on_progress: Progress = None,
    anchor: str = "",
    workspace: Workspace | None = None,
) -> Side:
    options = replace(options, target=DEFAULT_TARGET, with_recipes=True)
    compile_all = workspace.compile if workspace else compile_paths
    compilation = with_baselines(compile_all(paths, options, on_progress))
    origins: dict[str, tuple[str, Sequence[str]]] = {}
    side = Side(origins=origins, errors=[one for one in compilation.diagnostics if one.severity == "error"])
    side.workspace = workspace
    side.gaps += [f"the folder {shown(folder)} can't be read" for folder in compilation.unreadable_folders]
    side.accepted = in_order(one for one in compilation.accepted if one.severity == "error")
    side.roots = {config.root for config in compilation.configs.values()}
    side.anchor = anchor or os.path.commonpath(list(side.roots or map(os.path.realpath, paths)))
    for result in compilation.files:
        if not (config := compilation.configs.get(result.file)):
            continue
        side.import_roots |= {os.path.realpath(os.path.join(config.root, one)) for one in config.import_roots}
        side.profiles += [name for name in config.profiles if name not in side.profiles]
        if result.dags or result.failed or may_build_a_dag(result.file):
            side.loads[side.name_of(result.file)] = _load_of(result, side)
            side.compiled[side.name_of(result.file)] = config, result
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
            side.recipes[artifact.dag_id] = recipes_from_json(result.recipes[artifact.dag_id])
    return side


def _load_of(result: FileResult, side: Side) -> Load:
    paths = {result.file, *result.modules, *result.exposure.files}
    # These are the modules that only a task imports.
    paths.update(path for access, path in result.inputs if access == "read" and path.endswith(".py"))
    own = [path for path in paths if is_within(path, side.anchor) or path in result.modules]
    excerpted = frozenset(side.name_of(path) for access, path in result.inputs if access == "excerpt")
    return Load(frozenset(map(side.name_of, own)), frozenset(dag.dag_id for dag in result.dags), excerpted)


def _read(paths: Sequence[str]) -> Side:
    side = Side()
    places: dict[str, str] = {}
    for path in paths:
        dag = from_document(read_artifact(path))
        if dag.dag_id in places:
            raise UsageError(f"{places[dag.dag_id]} and {path} both hold `{dag.dag_id}`; name one of them")
        side.dags[dag.dag_id], places[dag.dag_id] = dag, path
    return side
