"""Artifacts whose source is gone, or no longer defines them."""

from __future__ import annotations

import glob
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.core.paths import ARTIFACT_NAME, folders_up_from, is_within
from leoflow_compiler.pipeline.results import Compilation, FileResult
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import CONFIG_NAME, Config, Options
from leoflow_compiler.project.discover.files import discover
from leoflow_compiler.project.discover.safe_mode import passes_safe_mode
from leoflow_compiler.project.discover.walk import may_hold_dags
from leoflow_compiler.targets.registry import target_of
from leoflow_compiler.tools.golden.output import folder_for, output_folder


class Stored(NamedTuple):
    path: str
    dag_id: str
    # None in format 1.0, which doesn't say.
    source: str | None
    # It lies in the folder of none of its project's profiles.
    is_stray: bool = False


def find_orphans(
    workspace: Workspace, compilation: Compilation, paths: Sequence[str], output: str | None, options: Options
) -> list[Stored]:
    """Only those that the given paths answer for. In doubt, an artifact is no orphan."""
    scope = [os.path.realpath(path) for path in paths]
    projects = workspace.projects(options)
    # A project whose last DAG was deleted has no file to lead to it.
    given = [projects.config_of(path, path) for path in paths if os.path.isdir(path)]
    by_folder: dict[str, dict[str, Config]] = defaultdict(dict)
    for config in [*compilation.configs.values(), *given]:
        if config.belongs_to(options.profile):
            by_folder[folder_for(config, output)][config.root] = config
    results = {result.file: result for result in compilation.files}
    orphans = []
    for folder, configs in by_folder.items():
        defined = {
            dag.dag_id
            for file, config in compilation.configs.items()
            if config.root in configs
            for dag in results[file].dags
        }
        for stored in _stored_in(folder):
            if stored.source is None:
                if stored.dag_id not in defined and all(
                    _surely_lacks(config, stored, scope, compilation) for config in configs.values()
                ):
                    orphans.append(stored)
                continue
            sources = [os.path.normpath(os.path.join(root, stored.source)) for root in configs]
            if (
                stored.dag_id not in defined
                and any(is_within(source, path) for source in sources for path in scope)
                and all(_has_let_go(workspace, source, stored.dag_id, results, options) for source in sources)
                and not _may_be_anothers(stored, folder, configs)
            ):
                orphans.append(stored)
    return orphans


def find_strays(compilation: Compilation, paths: Sequence[str], output: str | None) -> list[Stored]:
    """What a project with profiles wrote before it had any, or for one that it no longer has."""
    scope = [os.path.realpath(path) for path in paths]
    configs = {config.root: config for config in compilation.configs.values()}
    defined = {(result.file, dag.dag_id) for result in compilation.files for dag in result.dags}
    in_use = set()
    for config in configs.values():
        top = output_folder(config, output)
        in_use.update([os.path.join(top, name) for name in config.profiles] or [top])
    strays = []
    for root, config in configs.items():
        if not config.profiles:
            continue
        top = output_folder(config, output)
        inside = sorted(glob.glob("*", root_dir=top))
        for folder in [top, *(os.path.join(top, name) for name in inside)]:
            if folder in in_use:
                continue
            held = {one: os.path.normpath(os.path.join(root, one.source or "")) for one in _stored_in(folder)}
            # Otherwise the folder may be another project's.
            if not any((source, one.dag_id) in defined for one, source in held.items()):
                continue
            for one, source in held.items():
                is_gone = not archives.exists(source) and not _may_be_anothers(one, folder, [root])
                if (is_gone or source in compilation.configs) and any(
                    is_within(source, path) for path in scope
                ):
                    strays.append(one._replace(is_stray=True))
    return strays


def whole_projects(
    workspace: Workspace, compilation: Compilation, paths: Sequence[str], options: Options
) -> Compilation:
    """A DAG may have moved to any file of its project, also to one that wasn't named."""
    projects = workspace.projects(options)
    given = [projects.config_of(path, path) for path in paths if os.path.isdir(path)]
    roots = {
        config.root
        for config in [*compilation.configs.values(), *given]
        if config.belongs_to(options.profile)
    }
    found = discover(sorted(roots), projects)
    others = [
        file
        for file, config in found.files.items()
        if config.root in roots and file not in compilation.configs
    ]
    if not others:
        return compilation
    rest = workspace.compile(others, options, across_dags=False)
    return replace(compilation, files=(*compilation.files, *rest.files))


def remove(stored: Stored) -> None:
    os.unlink(stored.path)
    if not os.listdir(folder := os.path.dirname(stored.path)):
        os.rmdir(folder)
        if stored.is_stray and not os.listdir(above := os.path.dirname(folder)):
            os.rmdir(above)


def _stored_in(folder: str) -> Iterator[Stored]:
    """Only what leoflow would have written there: whatever else the folder holds is the user's."""
    for name in sorted(glob.glob(f"*/{ARTIFACT_NAME}", root_dir=folder, include_hidden=True)):
        path = os.path.join(folder, name)
        try:
            with open(path, "rb") as file:
                document = json.load(file)
            dag_id, source = document["dag_id"], document.get("source")
            ours = document["schema_version"].startswith("2.") and isinstance(source, str)
            # The control plane's own CLI adds a `source`.
            ours |= document["schema_version"] == "1.0" and "source" not in document
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue
        if ours and dag_id == os.path.dirname(name) and os.path.realpath(path) == path:
            yield Stored(path, dag_id, source)


def _surely_lacks(config: Config, stored: Stored, scope: Sequence[str], compilation: Compilation) -> bool:
    """With no source to go by, it takes the whole project, free of errors, to disown an artifact."""
    if not (
        not target_of(config).records_source
        and config.file
        and is_within(stored.path, config.root)
        and any(is_within(config.root, path) for path in scope)
        and not any(is_within(folder, config.root) for folder in compilation.unreadable_folders)
        and not any(one.failed and is_within(one.file, config.root) for one in compilation.files)
    ):
        return False
    for folder, subfolders, names in os.walk(config.root):
        subfolders[:] = [name for name in subfolders if may_hold_dags(os.path.join(folder, name))]
        for path in (os.path.join(folder, name) for name in names if name.endswith(".py")):
            if path not in compilation.configs and os.path.isfile(path):
                with open(path, "rb") as file:
                    text = file.read()
                # A DAG file that was skipped may build any id; another file would have to name it.
                if passes_safe_mode(text) or stored.dag_id.encode() in text:
                    return False
    return True


def _has_let_go(
    workspace: Workspace, source: str, dag_id: str, results: dict[str, FileResult], options: Options
) -> bool:
    if not os.path.lexists(archives.on_disk(source)):
        return True
    if (archive := archives.holder_of(source)) and not archives.isfile(source):
        # A damaged archive may still be meant to hold it.
        return archives.is_archive(archive) and archive not in results
    if source not in results:
        if not archives.isfile(source):
            return False
        with archives.open_binary(source) as file:
            # Then it was skipped on purpose, and may well define the DAG.
            if passes_safe_mode(file.read()):
                return False
        results[source] = workspace.compile([source], options, across_dags=False).files[0]
    return not results[source].failed and all(dag.dag_id != dag_id for dag in results[source].dags)


def _may_be_anothers(stored: Stored, folder: str, roots: Iterable[str]) -> bool:
    """An artifact doesn't say where its root was, and a folder outside the project may serve others too."""
    roots = set(roots)
    if any(is_within(folder, root) and os.path.exists(os.path.join(root, CONFIG_NAME)) for root in roots):
        return False
    others = {above for root in roots for above in folders_up_from(root)}
    for root in roots:
        neighbours = glob.glob(os.path.join(glob.escape(os.path.dirname(root)), "*", CONFIG_NAME))
        others.update(map(os.path.dirname, neighbours))
    return any(archives.exists(os.path.join(other, stored.source or "")) for other in others - roots)
