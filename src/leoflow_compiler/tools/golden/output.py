"""Where each artifact goes, and putting it there or comparing it with what is there."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from leoflow_compiler.check.rules.unwritable_artifact import RULE as UNWRITABLE
from leoflow_compiler.core.diagnostics import Diagnostic, Note, UsageError
from leoflow_compiler.core.files import holds, write_atomically
from leoflow_compiler.core.paths import ARTIFACT_NAME, RealPaths, is_within, shown
from leoflow_compiler.pipeline.results import Artifact, Compilation
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.targets.registry import target_of
from leoflow_compiler.tools.golden.ownership import may_replace
from leoflow_shim.core.suggest import did_you_mean

STANDARD_OUTPUT = "-"


class Placement(NamedTuple):
    artifact: Artifact
    path: str
    # The output folder, where the path was made from the DAG's id.
    folder: str | None = None


@dataclass
class Delivery:
    written: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    stale: list[Placement] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)


def takes_one_dag(output: str | None) -> bool:
    return output is not None and (output == STANDARD_OUTPUT or output.endswith(".json"))


def select(compilation: Compilation, output: str | None, dag_id: str | None) -> list[Artifact]:
    """The artifacts that were asked for. Where errors explain why one is absent, they are left to."""
    ids = sorted({dag.dag_id for result in compilation.files for dag in result.dags})
    if dag_id is not None and dag_id not in ids and not compilation.failed:
        known = f"the DAGs are {', '.join(ids)}" if ids else "no DAG was found"
        raise UsageError(f"there is no DAG `{dag_id}`; {did_you_mean(dag_id, ids, known)}")
    if dag_id is None and takes_one_dag(output):
        named = {one.dag_id for one in compilation.configs.values() if target_of(one).has_main_dag}
        dag_id = named.pop() if len(named) == 1 and named <= set(ids) else None
    chosen = [artifact for artifact in compilation.artifacts if dag_id in (None, artifact.dag_id)]
    if not takes_one_dag(output):
        return chosen
    if dag_id is None and len(ids) > 1:
        problem = f"there are {len(ids)}; pick one with --dag, or give a folder: {', '.join(ids)}"
    elif len(chosen) > 1:
        problem = f"several projects have a DAG `{chosen[0].dag_id}`; compile one of them"
    elif not chosen and not compilation.failed:
        problem = "none was found"
    else:
        return chosen
    raise UsageError(f"-o {output} takes one DAG, and {problem}", tuple(compilation.diagnostics))


def place_all(
    artifacts: Iterable[Artifact], configs: Mapping[str, Config], output: str | None
) -> list[Placement]:
    # By the identity of a config, which all of a project's files share.
    folders: dict[int, str] = {}
    placements = []
    for artifact in artifacts:
        config = configs[artifact.file]
        if path := _single_path(artifact, config, output):
            placements.append(Placement(artifact, path))
            continue
        if id(config) not in folders:
            folders[id(config)] = folder_for(config, output)
        folder = folders[id(config)]
        placements.append(Placement(artifact, os.path.join(folder, artifact.dag_id, ARTIFACT_NAME), folder))
    return placements


def _single_path(artifact: Artifact, config: Config, output: str | None) -> str | None:
    if output is not None and takes_one_dag(output):
        return os.path.abspath(output)
    if output is None and config.output is None and not config.profile and config.dag_id == artifact.dag_id:
        return os.path.join(config.root, ARTIFACT_NAME)
    return None


def folder_for(config: Config, output: str | None) -> str:
    """Where the DAGs of the config's profile go."""
    folder = output_folder(config, output)
    return os.path.join(folder, config.profile) if config.profile else folder


def output_folder(config: Config, output: str | None) -> str:
    if output is None and config.file:
        folder = os.path.join(config.root, config.output or "build")
        Bounds(config).require(folder)
        return os.path.realpath(folder)
    return os.path.realpath(output or "build")


def deliver(placements: list[Placement], only_compare: bool) -> Delivery:
    delivery = Delivery()
    rivals: dict[str, list[Artifact]] = defaultdict(list)
    for placement in placements:
        rivals[placement.path].append(placement.artifact)
    refused, real_paths = set(), RealPaths()
    for placement in placements:
        if obstacle := _obstacle(placement, rivals[placement.path], real_paths):
            delivery.diagnostics.append(obstacle)
            refused.add(placement.artifact.file)
    for placement in placements:
        artifact, path, _ = placement
        if artifact.file in refused:
            continue
        try:
            if holds(path, artifact.text):
                delivery.unchanged.append(path)
            elif not may_replace(path):
                delivery.diagnostics.append(_occupied(placement))
            elif only_compare:
                delivery.stale.append(placement)
            else:
                write_atomically(path, artifact.text)
                delivery.written.append(path)
        except OSError as error:
            message = f"{shown(path)} can't be written: {error.strerror}"
            help = "clear the obstacle, or choose another place with -o"
            delivery.diagnostics.append(UNWRITABLE.at(artifact.span, message, help, cause=error.strerror))
    return delivery


def _occupied(placement: Placement) -> Diagnostic:
    message = f"{shown(placement.path)} isn't a leoflow artifact, so it won't be overwritten"
    help = "move or delete it, or choose another place with -o"
    return UNWRITABLE.at(placement.artifact.span, message, help)


def _obstacle(placement: Placement, rivals: list[Artifact], real_paths: RealPaths) -> Diagnostic | None:
    artifact, path, folder = placement
    if folder is None:
        return None
    if artifact.dag_id in (".", ".."):
        message = f"the DAG id `{artifact.dag_id}` can't be the name of a folder"
        return UNWRITABLE.at(artifact.span, message, "rename the DAG, or write it with `-o FILE.json`")
    if not is_within(real_paths.of(os.path.dirname(path)), folder):
        message = f"{shown(os.path.dirname(path))} is a link that leads out of the output folder"
        return UNWRITABLE.at(artifact.span, message, "remove the link")
    if len(rivals) > 1:
        notes = [Note("the other DAG", rival.span) for rival in rivals if rival is not artifact]
        message = f"a DAG of another project would also be written to {shown(path)}"
        return UNWRITABLE.at(artifact.span, message, "give each project an output folder of its own", notes)
    return None
