"""Evaluates one DAG file in this process, which can take no other afterwards."""

from __future__ import annotations

import builtins
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.capture.code import with_code
from leoflow_compiler.loading.capture.dag import capture_dag
from leoflow_compiler.loading.capture.fed_files import FedFiles
from leoflow_compiler.loading.capture.locator import Locator
from leoflow_compiler.loading.capture.project_paths import ProjectPaths
from leoflow_compiler.loading.capture.secrets import revealed_pins
from leoflow_compiler.loading.code.tracer import Tracer
from leoflow_compiler.loading.evaluate import failures, no_input, other_loaders, resources
from leoflow_compiler.loading.evaluate.importer import Importer
from leoflow_compiler.loading.evaluate.project_modules import ProjectModules, WatchedSpec
from leoflow_compiler.loading.evaluate.secret_files import SecretFiles
from leoflow_compiler.loading.evaluate.traced_project import TracedProject
from leoflow_compiler.loading.evaluate.uses import uses_in
from leoflow_compiler.loading.outcome import BuiltDag, Evaluation, Job
from leoflow_compiler.loading.parse.nodes import guard_name
from leoflow_shim.api import introspection
from leoflow_shim.api.context import scope
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.subdags import with_subdags
from leoflow_shim.core.findings import Finding, Stop
from leoflow_shim.core.places import Line
from leoflow_shim.core.session import session
from leoflow_shim.guards import frames, function_uses
from leoflow_shim.guards.classes import build_class
from leoflow_shim.guards.expressions import GUARDS, install_hooks
from leoflow_shim.guards.unmade import check_unused_results
from leoflow_shim.imports import modules
from leoflow_shim.symbolic.file_hooks import install_guards
from leoflow_shim.symbolic.files import disk, within
from leoflow_shim.symbolic.ordering import order
from leoflow_shim.symbolic.outcomes import Supposed, outcomes

# What follows from an import that was already reported, and would only bury it.
_AFTERMATH = ("opaque-structure", "runtime-shape", "load-error", "assumed-edge")


class Variation(NamedTuple):
    """One of the ways in which what can't be known may turn out."""

    arrangement: int = 0
    # Lines that raise, each with the handler that catches it.
    raising: Mapping[Line, Line] = {}


class DoubtfulLine(NamedTuple):
    """It is inside a `try`, and holds a call that wasn't made."""

    line: Line
    name: str
    span: Span
    handlers: tuple[Line, ...]


class Loaded(NamedTuple):
    evaluation: Evaluation
    # Where an order was used, what it was the order of, and the most items that any had.
    unordered: tuple[tuple[Span, str], ...] = ()
    longest_order: int = 0
    doubts: tuple[DoubtfulLine, ...] = ()
    # The supposed exception left the file, as that of any other call could.
    gave_up: bool = False
    # Libraries and Airflow names that it imported, to be made ready before the next file.
    libraries: tuple[str, ...] = ()
    airflow_names: tuple[str, ...] = ()


def load(job: Job, variation: Variation) -> Loaded:
    project, importer = _loaders(job)
    _prepare(job, project, importer)
    order.arrangement, outcomes.raising = variation
    locator = Locator(project.sources)
    try:
        found = _run(job, project)
    except Supposed:
        return Loaded(Evaluation(inputs=tuple(sorted(disk.touched))), gave_up=True)
    try:
        dags = _capture(found, job, locator, TracedProject(job, project))
    except Stop:
        dags = []
    except Exception as error:
        # Reading an object of the project's may run its code.
        if failures.is_ours(error):
            raise
        session.findings.append(failures.finding_for(error, job.memory_mb))
        dags = []
    if job.detached:
        from leoflow_compiler.loading.capture.detached import with_detached

        first = {dag.dag_id: dag for dag in reversed(found)}
        dags = [with_detached(built, first[built.dag.dag_id], project.loaded) for built in dags]
    if job.real_imports:
        from leoflow_compiler.loading.evaluate.libraries.findings import reportable

        session.findings = list(reportable(session.findings))
    uses = tuple(uses_in(project, importer, locator))
    evaluation = Evaluation(
        dags=tuple(dags),
        diagnostics=tuple(dict.fromkeys(map(locator.diagnostic, _worth_reporting(session.findings)))),
        uses=uses,
        modules=tuple(project.sources),
        revealed=revealed_pins(),
        functions_read=tuple(function_uses.asked),
        knows_its_place=_knows_its_place(job, project),
        inputs=tuple(sorted(disk.touched | disk.library_files | disk.fingerprinted)),
        fingerprinted=tuple(sorted(disk.fingerprinted - disk.touched)),
    )
    return Loaded(
        evaluation,
        unordered=tuple((locator.span(place), what) for place, what in order.places.items()),
        longest_order=order.longest,
        doubts=tuple(
            DoubtfulLine(line, doubt.name, locator.span(doubt.place), doubt.handlers)
            for line, doubt in outcomes.doubts.items()
        ),
        libraries=tuple(importer.libraries),
        airflow_names=tuple(modules.found),
    )


def _loaders(job: Job) -> tuple[ProjectModules, Importer]:
    if not job.real_imports:
        project = ProjectModules(job)
        return project, Importer(job, project)
    from leoflow_compiler.loading.evaluate.libraries.listed import ImporterWithLibraries, ModulesWithLibraries

    project = ModulesWithLibraries(job)
    return project, ImporterWithLibraries(job, project)


def _prepare(job: Job, project: ProjectModules, importer: Importer) -> None:
    session.file, session.root = job.file, job.root
    session.pins = {"python": {"version": (job.python, False)}, **job.pins}
    session.module_text = project.text_of_module
    session.airflow2_rules = job.airflow2_releases is not None
    session.airflow_version, session.other_versions = job.airflow_version, job.other_versions
    session.is_migrating = job.is_migrating
    session.declared_modules = job.declared_modules
    session.import_functions = {
        "importlib.import_module": importer.import_module,
        "importlib.find_spec": importer.find_spec,
        "pkgutil.extend_path": project.extend_path,
        "pkgutil.iter_modules": introspection.iter_modules,
        "inspect.signature": introspection.signature,
        **frames.STAND_INS,
        **resources.stand_ins(importer),
    }
    session.builtins |= vars(builtins) | {guard_name(name): guard for name, guard in GUARDS.items()}
    disk.folders = [job.root, os.path.dirname(job.file), *job.import_roots, *job.packages.values()]
    disk.folders, disk.moved = [*disk.folders, *job.paths.values()], job.paths
    if job.project_catalog:
        disk.let_libraries_read(job.project_catalog)
    disk.is_secret = SecretFiles(job).holds
    os.chdir(job.root)
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")
    other_loaders.install(job, project, importer)
    no_input.guard_descriptor()
    install_hooks()
    install_guards()
    disk.guarding = True
    session.builtins |= {"__import__": importer, "open": builtins.open, "__build_class__": build_class}


def _run(job: Job, project: ProjectModules) -> list[DAG]:
    """The DAGs that Airflow would find; after a failure, those that were finished or begun."""
    session.loading = True
    try:
        held = [value for value in vars(project.run_dag_file()).values() if isinstance(value, DAG)]
    except Stop:
        held = []
    except Supposed:
        raise
    except BaseException as error:
        if isinstance(error, OSError) and failures.is_ours(error):
            session.error("load-error", f"the file can't be read: {error.strerror}", "check its permissions")
        elif failures.is_ours(error):
            raise
        else:
            session.findings.append(failures.finding_for(error, job.memory_mb))
        held = []
    session.loading = False
    if any(finding.rule == "limit-exceeded" for finding in session.findings):
        # Capturing what it has built would take as long again, with no limit left to end it.
        return []
    return with_subdags({**scope.registered, **{id(dag): dag for dag in held}}.values())


def _capture(found: list[DAG], job: Job, locator: Locator, project: TracedProject) -> list[BuiltDag]:
    paths = _project_paths(job, locator)
    tracer = Tracer(project, FedFiles(paths, locator))
    by_id: dict[str, tuple[DAG, BuiltDag]] = {}
    for dag in found:
        built = with_code(capture_dag(dag, job, paths, locator), dag, tracer)
        first, first_built = by_id.setdefault(dag.dag_id, (dag, built))
        # Calling a `@dag` function twice gives the same DAG twice, which does no harm.
        if first_built.dag.without_fingerprints() != built.dag.without_fingerprints():
            session.error(
                "duplicate-dag-id",
                f"the DAG id `{dag.dag_id}` is used twice in this file, and Airflow would keep either one",
                "give each DAG an id of its own; in a loop, put the loop's variable in it",
                dag._leo_place,
                argument="dag_id",
                notes=((f"`{dag.dag_id}` is first used here", first._leo_place),),
            )
    if all(finding.severity != "error" for finding in session.findings):
        check_unused_results()
    assumes = {kind: dict(sorted(names.items())) for kind, names in sorted(session.assumes.items())}
    captured = []
    for dag_id in sorted(by_id):
        _, built = by_id[dag_id]
        captured.append(replace(built, dag=replace(built.dag, assumes=assumes)))
    return captured


def _project_paths(job: Job, locator: Locator) -> ProjectPaths:
    climbs = session.saw_own_path or any(source.facts.uses_own_path for source in locator.sources.values())
    paths = ProjectPaths(job.root, disk.folders, climbs, _text_read)
    paths.installed = [folder for folder in disk.installed if not _holds_project(folder)]
    return paths


def _knows_its_place(job: Job, project: ProjectModules) -> bool:
    if job.real_imports or session.saw_own_path or disk.used_working_directory or WatchedSpec.was_read:
        return True
    if session.files.keys() - project.sources.keys():
        return True
    return any(source.facts.may_learn_its_place for source in project.sources.values())


def _holds_project(folder: str) -> bool:
    return any(within(own, [folder]) for own in disk.folders)


def _text_read() -> str:
    return "\n".join(disk.texts_read().values())


def _worth_reporting(findings: list[Finding]) -> Iterator[Finding]:
    import_failed = False
    for finding in findings:
        if not (import_failed and finding.rule in _AFTERMATH):
            yield finding
        import_failed |= finding.severity == "error" and finding.rule in (
            "unknown-import",
            "unknown-operator",
        )
