"""The stages that one file goes through in a worker: evaluate, check, emit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

from packaging.requirements import Requirement

from leoflow_artifact.dag_dependencies import dag_dependencies
from leoflow_compiler.analysis.ingredients import recipes_as_json
from leoflow_compiler.analysis.outlines import outline_as_json
from leoflow_compiler.check.ignore import is_reported
from leoflow_compiler.check.run import check_file, summarize
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.evaluate.ahead import Ahead
from leoflow_compiler.loading.evaluate.evaluator import Evaluator
from leoflow_compiler.loading.evaluate.secret_files import SecretFiles
from leoflow_compiler.loading.job import build_job, homes_of
from leoflow_compiler.loading.outcome import Evaluation, Job
from leoflow_compiler.loading.sandbox.process import Confine
from leoflow_compiler.loading.used_packages import dependencies_of
from leoflow_compiler.pipeline import inputs
from leoflow_compiler.pipeline.in_bounds import (
    first_outside,
    outside_finding,
    result_in_bounds,
    why_out_of_bounds,
)
from leoflow_compiler.pipeline.missing_modules import as_error_if_missing
from leoflow_compiler.pipeline.open_project import OpenProject, confinement_to, open_project
from leoflow_compiler.pipeline.other_python import with_python_help
from leoflow_compiler.pipeline.overrides import with_task_settings
from leoflow_compiler.pipeline.redact import redacted, without_written_secrets
from leoflow_compiler.pipeline.results import Artifact, FileResult, has_errors
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.config.pins import pin_files
from leoflow_compiler.project.context import Context
from leoflow_compiler.project.dependencies.airflow2_releases import releases_of
from leoflow_compiler.project.discover import git_ignore
from leoflow_compiler.project.own_catalog import other_versions
from leoflow_compiler.targets.registry import emit, target_of
from leoflow_compiler.targets.unwritable import why_unwritable


class FileCompiler:
    """Keeps what the files of one compilation share, as it was on disk when the first of them needed it."""

    def __init__(self, evaluator: Evaluator, git_environment: Mapping[str, str]) -> None:
        self._ignoring = cache(partial(git_ignore.Ignoring, environment=git_environment))
        self._evaluator = evaluator
        self.ahead = Ahead()
        self._projects: dict[tuple[str, ...], OpenProject] = {}
        # Only one is kept, since each holds a file descriptor.
        self._confinement_to = lru_cache(maxsize=1)(confinement_to)

    @property
    def used_own_catalog(self) -> bool:
        return any(project.catalog.project_folder for project in self._projects.values())

    def _project(self, config: Config, homes: Sequence[str] = ()) -> OpenProject:
        key = (config.root, *homes)
        if key not in self._projects:
            self._projects[key] = open_project(config, homes)
        return self._projects[key]

    def _confine(self, project: OpenProject, config: Config) -> Confine | None:
        if project.unconfined or config.sandbox == "off":
            return None
        return self._confinement_to(project.readable)

    def prepare(self, file: str, config: Config) -> Job:
        project = self._project(config, homes_of(file, config))
        catalog, declared = project.catalog, project.declared
        job = replace(
            build_job(file, config, declared.modules),
            project_catalog=str(catalog.project_folder) if catalog.project_folder else None,
            real_imports=declared.real_imports,
            search_path=tuple(config.search_path),
            synced_libraries=declared.synced_libraries,
            python=declared.python,
            other_versions=other_versions(declared.pins, catalog) | _other_client(declared.constraints),
            secret_paths=self._secret_paths(config),
            detached=target_of(config).detaches_tasks,
        )
        if config.airflow_version == 2 and not config.is_migrating:
            job = replace(
                job, airflow2_releases=releases_of((*declared.requirements, *declared.pins), catalog)
            )
        self.ahead.parse(job, project.readable.holds)
        return job

    def evaluate(self, job: Job, config: Config) -> Evaluation:
        file = job.file
        project = self._project(config, homes_of(file, config))
        may_read = project.readable.holds
        if path := first_outside([file, *job.import_roots], may_read):
            return Evaluation(diagnostics=(outside_finding(path, Span(file), config),))
        evaluation = self._evaluator.evaluate(job, self._confine(project, config))
        if refused := why_out_of_bounds(evaluation, file, may_read, config):
            return Evaluation(diagnostics=(refused,))
        self.ahead.learn_from(evaluation, job, may_read)
        return evaluation

    def finish(self, evaluation: Evaluation, file: str, config: Config) -> FileResult:
        project = self._project(config, homes_of(file, config))
        catalog, declared, shared_inputs = project.catalog, project.declared, project.inputs
        context = Context(file, config, declared, catalog)
        evaluation = _completed(evaluation, context)
        if target_of(config).detaches_tasks:
            # Its runtime can't take a value from the source, and the rules must say so.
            evaluation = without_written_secrets(evaluation, config)
        from_loading = [as_error_if_missing(found, context) for found in evaluation.diagnostics]
        from_loading = [with_python_help(found, declared) for found in from_loading]
        findings = [*declared.warnings, *from_loading, *check_file(evaluation, context)]
        if config.rules:
            from_team, evaluation, read = self._with_team_rules(evaluation, context, project)
            findings += from_team
            shared_inputs = [*shared_inputs, *read]
        diagnostics = tuple(found for found in findings if is_reported(found, config))
        sound = () if has_errors(diagnostics) else without_written_secrets(evaluation, config).dags
        try:
            artifacts = tuple(
                Artifact(built.dag.dag_id, file, built.span, emit(built, context)) for built in sound
            )
        except ValueError:
            # Looked for only now, since it takes a pass over every value.
            if not (causes := tuple(filter(None, map(why_unwritable, sound)))):
                raise
            artifacts, diagnostics = (), (*diagnostics, *causes)
        result = FileResult(
            file=file,
            diagnostics=diagnostics,
            dags=tuple(summarize(built, context) for built in evaluation.dags),
            artifacts=artifacts,
            modules=evaluation.modules,
            task_functions=_task_functions(evaluation) if config.is_migrating else (),
            is_for_airflow2=any(map(_is_removed_spelling, evaluation.diagnostics)),
            inputs=tuple(sorted({*evaluation.inputs, *shared_inputs, *inputs.of_place(file, config)})),
            unconfined=project.unconfined,
            knows_its_place=evaluation.knows_its_place or _may_look_around(config),
        )
        if config.with_recipes and artifacts:
            recipes = {built.dag.dag_id: recipes_as_json(built, config.root) for built in sound}
            result = replace(result, recipes=recipes)
        result = redacted(result_in_bounds(result, project.readable.holds), evaluation, config)
        if config.with_outlines and (artifacts or result.cacheable):
            result = replace(result, outlines=tuple(map(outline_as_json, evaluation.dags)))
        # From the result's inputs, whose paths hold no secret.
        loaded = set(result.inputs) - set(shared_inputs).difference(evaluation.inputs)
        of_git = self._ignoring(config.root).inputs_for(loaded)
        return replace(result, inputs=(*result.inputs, *of_git))

    def _secret_paths(self, config: Config) -> tuple[str, ...]:
        return (*pin_files(config).values(), *config.all_pin_files, *self._ignoring(config.root).paths)

    def _with_team_rules(
        self, evaluation: Evaluation, context: Context, project: OpenProject
    ) -> tuple[list[Diagnostic], Evaluation, set[tuple[str, str]]]:
        """Their findings, and what they read. Secret files among that are redacted as the DAG file's own."""
        from leoflow_compiler.check.team.run import team_findings

        config = context.config
        findings, read = team_findings(evaluation, context, self._confine(project, config))
        read = {(access, path) for access, path in read if project.readable.holds(path)}
        secret_files = SecretFiles(Job(context.file, config.root, secret_paths=self._secret_paths(config)))
        secret = sorted((access, path) for access, path in read if secret_files.holds(path))
        return findings, replace(evaluation, inputs=(*evaluation.inputs, *secret)), read

    def describe_rules(self, config: Config, only: str | None) -> list[dict[str, Any]]:
        from leoflow_compiler.check.team.run import team_descriptions

        return team_descriptions(config, self._confine(self._project(config), config), only)


def _may_look_around(config: Config) -> bool:
    """A team's rules are given absolute paths, and what lies beside a checkout doesn't move with it."""
    return bool(config.rules or config.allowed_paths) or config.sandbox == "off"


def _task_functions(evaluation: Evaluation) -> tuple[tuple[str, int, int], ...]:
    found = set()
    for built in evaluation.dags:
        for reach in (built.code, *(origin.code for origin in built.tasks.values())):
            for piece in reach.pieces:
                if piece.kind == "function":
                    found.add((piece.source.path, piece.line, piece.column))
    return tuple(sorted(found))


def _is_removed_spelling(found: Diagnostic) -> bool:
    if found.rule != "airflow2-removed":
        return False
    return any(subject.kind != "ignored-argument" for subject in found.subjects)


def _other_client(pins: Iterable[Requirement]) -> dict[str, str]:
    """As `other_versions`, for the Kubernetes client, whose models are checked too."""
    for pin in pins:
        if pin.name == "kubernetes":
            from leoflow_shim.api.validation.kubernetes_models import client_version

            if not pin.specifier.contains(client_version()):
                return {pin.name: f"the project pins {pin}"}
    return {}


def _completed(evaluation: Evaluation, context: Context) -> Evaluation:
    """Add to each DAG what comes from the project rather than from the source."""
    config = context.config
    dags = []
    main = [built for built in evaluation.dags if config.only_main_dag and built.dag.dag_id == config.dag_id]
    for built in main or evaluation.dags:
        lineages = {task_id: origin.lineage for task_id, origin in built.tasks.items()}
        dag = replace(
            built.dag,
            tasks=with_task_settings(built, config),
            # A rewritten import may name another package, so `fix` doesn't compare these.
            dependencies=() if config.is_migrating else dependencies_of(built, evaluation, context),
            dag_dependencies=dag_dependencies(built.dag, lineages),
            image=config.image,
            dag_version=config.dag_version,
        )
        dags.append(replace(built, dag=dag))
    return replace(evaluation, dags=tuple(dags))
