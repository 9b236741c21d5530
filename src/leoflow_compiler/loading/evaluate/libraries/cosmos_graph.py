"""Gives Cosmos a dbt project's nodes from a file in the checkout, where it would ask dbt or a bucket."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from leoflow_compiler.loading.dbt.freshness import RECORD, Freshness, freshness_of
from leoflow_compiler.loading.dbt.listing import dbt_ls
from leoflow_compiler.loading.dbt.project import (
    DbtProject,
    in_checkout,
    is_file,
    note_listing,
    projects,
    read_manifest,
)
from leoflow_compiler.loading.dbt.selection import UnknownSelection
from leoflow_shim.core.problems import Advice, Blame, Setting, Subject
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source, refuse
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.files import disk
from leoflow_shim.symbolic.text import call_text

_PURPOSE = "the graph of a dbt project"


class ManifestPath:
    """In the place of the `ObjectStoragePath` of a manifest, which may be in a bucket."""

    def __init__(self, path: Any, **options: Any) -> None:
        self._path = path
        # The file in the checkout, once it has been looked for.
        self.file = ""

    def __str__(self) -> str:
        return str(need(self._path, _PURPOSE))

    def _leo_text(self) -> str:
        return call_text("ObjectStoragePath", (self._path,), {})

    def exists(self) -> bool:
        """If it doesn't, that is reported as the graph is loaded, with the way to make it."""
        return True

    def open(self, mode: str = "r") -> Any:
        return open(self.file, mode, encoding=None if "b" in mode else "utf-8-sig")


class GraphSource:
    """Hooks into `cosmos.dbt.graph`. `manifests` is `compile.dbt_manifests`, with absolute paths."""

    def __init__(self, module: ModuleType, manifests: Mapping[str, str]) -> None:
        self._module, self._manifests = module, manifests
        self._known: dict[tuple[str | None, str], DbtProject] = {}
        self._freshness: dict[DbtProject, Freshness] = {}

    def install(self) -> None:
        graph_class = self._module.DbtGraph
        load = graph_class.load

        def load_and_note(graph: Any, *args: Any, **kwargs: Any) -> None:
            self._prepare(graph)
            load(graph, *args, **kwargs)
            if not hasattr(graph, "_leo_project"):
                graph._leo_project = _project_from_nodes(graph)
            projects[str(graph.execution_config.project_path)] = graph._leo_project

        graph_class.load = load_and_note
        graph_class.load_via_dbt_ls = lambda graph: self._list_nodes(graph)
        # A manifest is usually ignored by git, which otherwise marks a file that may hold secrets.
        is_secret = disk.is_secret
        disk.is_secret = lambda path: path not in disk.listings and is_secret(path)

    def _prepare(self, graph: Any) -> None:
        config = graph.render_config
        for name in ("select", "exclude", "selector", "load_method"):
            setattr(config, name, need(getattr(config, name), _PURPOSE, deep=True))
        if config.dbt_ls_path and (saved := in_checkout(config.dbt_ls_path)):
            note_listing(saved)
        written = graph.project.manifest_path
        if written is None or config.load_method.name not in ("AUTOMATIC", "DBT_MANIFEST"):
            return
        if not isinstance(written, ManifestPath):
            written = graph.project.manifest_path = ManifestPath(written)
        file = in_checkout(str(written))
        stands_in = not is_file(file)
        if file is None or stands_in:
            file = self._stand_in(graph, "Cosmos reads a manifest that isn't in the project", file)
        written.file = file
        graph._leo_project = self._project(graph, file)
        freshness = self._freshness[graph._leo_project]
        # Otherwise the graph is Airflow's whatever the manifest's age, so a mere doubt isn't worth a warning.
        if stands_in or freshness.changed:
            _warn_unless_current(graph, file, freshness)

    def _list_nodes(self, graph: Any) -> None:
        """Cosmos writes the command and reads the answer, as it does with dbt."""
        file = self._stand_in(graph, "Cosmos would run `dbt ls` to find the models", None)
        project = graph._leo_project = self._project(graph, file)
        freshness = self._freshness[project]
        if freshness.changed:
            help = f"make it again: {_command(graph, file)}"
            session.stop("opaque-structure", _stale(file, freshness.changed), help, **_blame(graph, file))
        _warn_unless_current(graph, file, freshness)

        def run_command(command: Sequence[str], *args: Any, **kwargs: Any) -> str:
            try:
                return dbt_ls(command, project)
            except UnknownSelection as error:
                help = "save the output of `dbt ls` in the project, and load it with `LoadMode.DBT_LS_FILE`"
                session.stop("opaque-structure", f"a manifest doesn't tell what `{error}` selects", help)

        vars(self._module)["run_command"] = run_command
        graph.load_method, graph.local_flags = self._module.LoadMode.DBT_LS, []
        # The manifest was made with them, and they may be secret.
        graph._add_vars_arg = lambda arguments: None
        graph.nodes = graph.filtered_nodes = graph.run_dbt_ls("dbt", graph.project_path, None, {})

    def _stand_in(self, graph: Any, reason: str, expected: str | None) -> str:
        folder = _folder_of(graph)
        key = folder or str(graph.execution_config.project_path)
        file = self._manifests.get(key)
        if file and is_file(file):
            session.assumes.setdefault("calls", {})[f"dbt manifest of {_shown(key)}"] = _shown(file)
            # So that a run compares the artifact with what Cosmos really builds.
            session.changed_process = True
            return file
        missing = file or expected
        if missing is None:
            _ask_for_manifest(graph, reason, key, folder)
        message = f"the dbt manifest `{_shown(missing)}` doesn't exist"
        help = f"make it: {_command(graph, missing)}"
        return session.stop("opaque-structure", message, help, **_blame(graph, missing))

    def _project(self, graph: Any, file: str) -> DbtProject:
        key = _folder_of(graph), file
        if key not in self._known:
            try:
                self._known[key] = DbtProject(key[0], read_manifest(file))
            except ValueError as error:
                message = f"`{_shown(file)}` isn't a dbt manifest: {error}"
                session.stop("opaque-structure", message, f"make it again: {_command(graph, file)}")
            self._freshness[self._known[key]] = freshness_of(self._known[key], file)
        return self._known[key]


def _stale(file: str, changed: str) -> str:
    return f"`{_shown(file)}` was made before `{changed}` changed, so its graph may be out of date"


def _warn_unless_current(graph: Any, file: str, freshness: Freshness) -> None:
    command = _command(graph, file)
    if freshness.changed:
        message, help = _stale(file, freshness.changed), f"make it again: {command}"
    elif freshness.doubt:
        message = f"`{_shown(file)}` may be older than the dbt project: {freshness.doubt}"
        help = f"run {command} before leoflow, and ignore this rule where you do"
        if freshness.lacks_record:
            help = f"run {command}, and keep the `{RECORD}` that it writes beside the manifest"
    else:
        return
    session.warn("stale-dbt-manifest", message, help, cause=f"`{_shown(file)}`")


def _blame(graph: Any, file: str) -> Blame:
    """Tells `diff` which manifest an earlier revision lacks."""
    subjects = [Subject("dbt-manifest", _shown(file))]
    cause = f"`{_shown(file)}`"
    if folder := _folder_of(graph):
        subjects.append(Subject("dbt-folder", _shown(folder)))
        cause = f"the manifest of `{_shown(folder)}`"
    return {"cause": cause, "subjects": tuple(subjects)}


def _ask_for_manifest(graph: Any, reason: str, key: str, folder: str | None) -> NoReturn:
    if folder is None and graph.render_config.project_path:
        outside = Source("host", f"`{key}`, which lies outside the project", key)
        refuse("the dbt project's folder", frozenset({outside}), None, _PURPOSE)
    file = os.path.join(folder or session.root, "target", "manifest.json")
    setting = f"{json.dumps(_shown(key))}: {json.dumps(_shown(file))}"
    help = f"make one with {_command(graph, file)}, and add `compile: {{dbt_manifests: {{{setting}}}}}`"
    session.stop(
        "opaque-structure",
        f"{reason}, and leoflow.yaml names no manifest for `{_shown(key)}`",
        Advice(help, settings=[Setting(("compile", "dbt_manifests", _shown(key)), _shown(file))]),
        subjects=(Subject("dbt-project", _shown(folder)),) if folder else (),
    )


def _folder_of(graph: Any) -> str | None:
    path = graph.render_config.project_path or graph.execution_config.project_path
    return in_checkout(need(path, _PURPOSE))


def _project_from_nodes(graph: Any) -> DbtProject:
    """For a saved `dbt ls` and Cosmos's own parser. They may leave out what a task selects besides."""
    nodes = {}
    folder = _folder_of(graph)
    for node in graph.nodes.values() if graph.load_method.name == "DBT_LS_FILE" else ():
        nodes[node.unique_id] = {
            "name": node.resource_name.partition(".")[0],
            "resource_type": node.resource_type.value,
            "depends_on": {"nodes": node.depends_on},
            "original_file_path": str(getattr(node, "original_file_path", None) or node.file_path),
            **{name: getattr(node, name, None) for name in ("package_name", "tags", "config", "fqn")},
        }
    return DbtProject(folder, {"nodes": nodes})


def _shown(path: str) -> str:
    return os.path.relpath(path, session.root) if in_checkout(path) else path


def _command(graph: Any, file: str) -> str:
    """To be run in the project's root."""
    words = ["dbt", "parse"]
    if folder := _folder_of(graph):
        words += ["--project-dir", _shown(folder)]
        if Path(file).parent != Path(folder, "target"):
            words += ["--target-path", os.path.relpath(os.path.dirname(file), folder)]
    profiles = getattr(graph.profile_config, "profiles_yml_filepath", None)
    if isinstance(profiles, str | Path) and (found := in_checkout(profiles)):
        words += ["--profiles-dir", _shown(os.path.dirname(found))]
        if type(graph.profile_config.target_name) is str:
            words += ["--target", graph.profile_config.target_name]
    command = f"`{shlex.join(words)}`"
    if graph.project.dbt_vars is not None:
        command += " with the DAG's `dbt_vars` as `--vars`"
    return command
