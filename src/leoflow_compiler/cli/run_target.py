"""From the TARGET of `leoflow run` to an artifact and its project."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_artifact.airflow.airflow2 import table
from leoflow_artifact.document import from_document
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.airflow2 import OLD_FOLDER
from leoflow_compiler.cli.boundary import say
from leoflow_compiler.core.artifact_file import read_artifact
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import folders_up_from
from leoflow_compiler.loading.job import homes_of
from leoflow_compiler.pipeline.causes import by_cause
from leoflow_compiler.pipeline.profiles import as_one_profile, refuse_unknown_profile
from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.pipeline.run import compile_paths, compile_profiles
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Config, Options
from leoflow_compiler.project.config.pins import pins_of
from leoflow_compiler.project.dependencies.installation import installer_lines
from leoflow_compiler.project.discover.files import is_source
from leoflow_compiler.project.own_catalog import open_catalog
from leoflow_compiler.tools.report.formats import write_report
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.preflight import with_assumptions
from leoflow_runner.core.records import Document
from leoflow_runner.core.settings import Packages, ProjectSettings
from leoflow_shim.core.suggest import did_you_mean

_STARTED_BY_ASSETS = ("assets", "assets_or_time")


class RunTarget(NamedTuple):
    """The artifact to run, and the settings of its project."""

    document: Document
    config: Config
    # Of its file, if that was compiled.
    is_for_airflow2: bool | None = None


def state_folder(given: str | None) -> Path:
    """That of the project that holds the working directory, so that `runs` and `logs` find it from there."""
    return Path(given or Path(Workspace().projects(Options()).root_of(".", "."), ".leoflow")).absolute()


def artifact_path(target: str | None) -> str | None:
    """The target, if it is a dag.json."""
    return target if target and target.endswith(".json") else None


def load_target(target: str, dag_id: str | None, project: str | None, options: Options) -> RunTarget:
    if os.path.isfile(target) and not is_source(target):
        document = read_artifact(target)
        if dag_id not in (None, document["dag_id"]):
            raise UsageError(f"{target} holds `{document['dag_id']}`, not `{dag_id}`")
        return _runnable(
            document, config_at(project or _root_for(target, document["source"]), options, document)
        )
    return target_among(compile_profiles([target], replace(options, target=DEFAULT_TARGET)), target, dag_id)


def target_among(profiles: list[Compilation], target: str, dag_id: str | None) -> RunTarget:
    """Prints the DAG's diagnostics. `target` is what was compiled, for messages."""
    compilation = as_one_profile(profiles, dag_id)
    ids = sorted({dag.dag_id for result in compilation.files for dag in result.dags})
    chosen = [artifact for artifact in compilation.artifacts if dag_id in (None, artifact.dag_id)]
    if dag_id is None and len(ids) > 1:
        raise UsageError(f"{target} has {len(ids)} DAGs; pick one with --dag: {', '.join(ids)}")
    files = {artifact.file for artifact in chosen}
    diagnostics = [
        found
        for result in compilation.files
        if result.file in files or not files
        for found in result.diagnostics
    ]
    write_report(by_cause(compilation, diagnostics), "text", sys.stderr)
    if not chosen and compilation.failed:
        cause = "nothing was run, because of the errors above"
        if dag_id and ids and dag_id not in ids:
            help = did_you_mean(dag_id, ids, "it may be in a file that has errors")
            cause += f"; no DAG `{dag_id}` was found; {help}"
        raise Refusal(cause)
    if not chosen:
        known = f"its DAGs are {', '.join(ids)}" if ids else "it defines none"
        raise UsageError(
            f"{target} has no DAG{f' `{dag_id}`' if dag_id else ''}; {did_you_mean(dag_id or '', ids, known)}"
        )
    runnable = _runnable(json.loads(chosen[0].text), compilation.configs[chosen[0].file])
    is_old = any(result.is_for_airflow2 for result in compilation.files if result.file == chosen[0].file)
    return runnable._replace(is_for_airflow2=is_old)


def _runnable(document: Document, config: Config) -> RunTarget:
    if (most := document.get("max_active_tasks", 1)) < 1:
        raise Refusal(f"`{document['dag_id']}` has max_active_tasks={most}, so no task could ever start")
    _refuse_airflow2_operators(document, config)
    return RunTarget(document, config)


def _refuse_airflow2_operators(document: Document, config: Config) -> None:
    """Tasks run on Airflow 3, whatever the project deploys to."""
    if config.airflow_version != 2:
        return
    catalog, old_catalog = open_catalog(config), Catalog(OLD_FOLDER)
    for task in document["tasks"]:
        path = task.get("operator_class") or ""
        if catalog.operator(path) is None and old_catalog.operator(path):
            name = path.rpartition(".")[2]
            successor = f"; use {table.GONE[name]}" if name in table.GONE else ""
            raise Refusal(
                f"`{task['task_id']}` is a {name}, which only Airflow 2 has, "
                f"and `leoflow run` runs tasks on Airflow 3{successor}"
            )


def config_at(root: str, options: Options, document: Document) -> Config:
    """The settings of exactly this folder, which an artifact's paths are relative to.

    Unless a profile is named, it is the first whose pins the artifact could have been compiled on.
    """
    config = Workspace().projects(options).config_of(root, root)
    if config.root != os.path.realpath(root):
        config = Config(os.path.realpath(root))
    if options.profile is not None:
        refuse_unknown_profile(options.profile, list(config.profiles))
        return config
    for name in config.profiles:
        candidate = Workspace().projects(replace(options, profile=name)).config_of(root, root)
        with contextlib.suppress(Refusal):
            with_assumptions(from_document(document), {}, _pin_texts(candidate))
            return candidate
    return config


def _pin_texts(config: Config) -> dict[str, dict[str, str]]:
    return {kind: {name: pin.text for name, pin in held.items()} for kind, held in pins_of(config).items()}


def _root_for(artifact: str, source: str) -> str:
    """The nearest folder, above the artifact or above the working directory, that has its source."""
    candidates = [*folders_up_from(os.path.dirname(os.path.abspath(artifact))), *folders_up_from(os.getcwd())]
    return next(
        (folder for folder in candidates if archives.isfile(os.path.join(folder, source))), os.getcwd()
    )


def _packages_of(config: Config, source: str) -> Packages:
    lines = installer_lines(config, open_catalog(config), homes_of(os.path.join(config.root, source), config))
    return Packages(lines.requirements, lines.constraints, lines.options)


def project_of(
    config: Config, options: Options, artifact: str | None, loaded: RunTarget | None
) -> ProjectSettings:
    @cache
    def compiled() -> list[Compilation]:
        return compile_profiles([config.root], replace(options, target=DEFAULT_TARGET))

    def find_dag(dag_id: str) -> Document | None:
        """Beside the artifact that is being run, if it is there; else from the project's source."""
        try:
            if artifact and (beside := Path(artifact).parent.parent / dag_id / "dag.json").is_file():
                return read_artifact(str(beside))
            texts = {found.dag_id: found.text for found in as_one_profile(compiled(), dag_id).artifacts}
            return json.loads(texts[dag_id]) if dag_id in texts else None
        except UsageError as error:
            raise Refusal(str(error)) from error

    @cache
    def asset_consumers() -> list[Document]:
        try:
            compilations = compiled()
        except UsageError as error:
            say(f"warning: the DAGs that assets start can't be looked for: {error}")
            return []
        documents = {}
        for compilation in compilations:
            for found in compilation.artifacts:
                if compilation.configs[found.file].profile in (None, config.profile):
                    documents[found.dag_id] = json.loads(found.text)
        return [one for one in documents.values() if from_document(one).schedule.kind in _STARTED_BY_ASSETS]

    @cache
    def has_old_spellings(source: str) -> bool:
        if loaded and loaded.is_for_airflow2 is not None and source == loaded.document["source"]:
            return loaded.is_for_airflow2
        path = os.path.join(config.root, source)
        if not archives.isfile(path):
            return False
        compilation = compile_paths([path], replace(options, target=DEFAULT_TARGET, profile=config.profile))
        return any(result.is_for_airflow2 for result in compilation.files)

    def why_airflow2(source: str) -> str | None:
        if config.airflow_version == 2:
            return "leoflow.yaml has `airflow_version: 2`"
        if has_old_spellings(source):
            return f"{source} has spellings that only Airflow 2 takes"
        return None

    own_catalog = open_catalog(config).project_folder
    return ProjectSettings(
        root=config.root,
        pools=config.pools,
        paths=config.deployed_paths(),
        pins=_pin_texts(config),
        packages=None
        if artifact and config.file is None
        else _packages_of(config, loaded.document["source"] if loaded else ""),
        find_dag=find_dag,
        asset_consumers=asset_consumers,
        why_airflow2=why_airflow2,
        catalog=str(own_catalog) if own_catalog else None,
    )
