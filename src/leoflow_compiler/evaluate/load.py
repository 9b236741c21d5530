"""Evaluates one DAG file in this process. See `reuse` for whether that can take another afterwards."""

from __future__ import annotations

import builtins
import importlib.machinery
import os
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any, NamedTuple

from leoflow_artifact.module_names import portable_module_name
from leoflow_compiler.diagnostics import Span
from leoflow_compiler.evaluate import failures
from leoflow_compiler.evaluate.capture_dag import capture_dag
from leoflow_compiler.evaluate.capture_secrets import revealed_pins
from leoflow_compiler.evaluate.importer import Importer
from leoflow_compiler.evaluate.locator import Locator
from leoflow_compiler.evaluate.outcome import BuiltDag, Evaluation, Job
from leoflow_compiler.evaluate.project_modules import ProjectModules
from leoflow_compiler.evaluate.project_paths import ProjectPaths
from leoflow_compiler.evaluate.uses import uses_in
from leoflow_compiler.parse.rewrite import guard_name
from leoflow_compiler.parse.source import compile_guarded
from leoflow_shim import modules
from leoflow_shim.api import frames, introspection
from leoflow_shim.api.context import scope
from leoflow_shim.api.dag import DAG
from leoflow_shim.runtime.files import disk, install_guards, within
from leoflow_shim.runtime.guards import GUARDS
from leoflow_shim.runtime.ordering import set_order
from leoflow_shim.session import Finding, Stop, session

# What follows from an import that was already reported, and would only bury it.
_AFTERMATH = ("opaque-structure", "runtime-shape", "load-error", "assumed-edge")
_REAL_EXEC_MODULE = importlib.machinery.SourceFileLoader.exec_module


class Loaded(NamedTuple):
    evaluation: Evaluation
    # Loops over sets.
    unordered: tuple[Span, ...] = ()
    # Libraries and Airflow names that it imported, to be made ready before the next file.
    libraries: tuple[str, ...] = ()
    airflow_names: tuple[str, ...] = ()


def load(job: Job, reverse_sets: bool) -> Loaded:
    project, importer = _loaders(job)
    _prepare(job, project, importer)
    set_order.reverse = reverse_sets
    locator = Locator(project.sources)
    found = _run(job, project)
    try:
        dags = _capture(found, job, locator)
    except Stop:
        dags = []
    except Exception as error:
        # Reading an object of the project's may run its code.
        if failures.is_ours(error):
            raise
        session.findings.append(failures.finding_for(error, job.memory_mb))
        dags = []
    if job.detached:
        from leoflow_compiler.evaluate.capture_detached import with_detached

        first = {dag.dag_id: dag for dag in reversed(found)}
        dags = [with_detached(built, first[built.dag.dag_id], project.loaded) for built in dags]
    if job.real_imports:
        from leoflow_compiler.evaluate.libraries.findings import told

        session.findings = list(told(session.findings))
    uses = tuple(uses_in(project, importer, locator))
    evaluation = Evaluation(
        dags=tuple(dags),
        diagnostics=tuple(dict.fromkeys(map(locator.diagnostic, _worth_telling(session.findings)))),
        uses=uses,
        modules=tuple(project.sources),
        revealed=revealed_pins(),
        inputs=tuple(sorted(disk.touched | disk.library_files)),
    )
    unordered = tuple(map(locator.span, set_order.places))
    return Loaded(evaluation, unordered, tuple(importer.libraries), tuple(modules.found))


def _loaders(job: Job) -> tuple[ProjectModules, Importer]:
    if not job.real_imports:
        project = ProjectModules(job)
        return project, Importer(job, project)
    from leoflow_compiler.evaluate.libraries.listed import ImporterWithLibraries, ModulesWithLibraries

    project = ModulesWithLibraries(job)
    return project, ImporterWithLibraries(job, project)


def _prepare(job: Job, project: ProjectModules, importer: Importer) -> None:
    session.file, session.root = job.file, job.root
    session.pins = {"python": {"version": ("3.11", False)}, **job.pins}
    session.compile_text = lambda text, mode: compile_guarded(
        text.lstrip() if mode == "eval" else text, "<string>", mode
    )[0]
    session.airflow_version, session.other_versions = job.airflow_version, job.other_versions
    session.declared_modules = job.declared_modules
    session.import_functions = {
        "importlib.import_module": importer.import_module,
        "importlib.find_spec": importer.find_spec,
        "pkgutil.extend_path": project.extend_path,
        "pkgutil.iter_modules": introspection.iter_modules,
        "inspect.signature": introspection.signature,
        **frames.STAND_INS,
    }
    session.builtins |= vars(builtins) | {guard_name(name): guard for name, guard in GUARDS.items()}
    disk.folders = [job.root, os.path.dirname(job.file), *job.import_roots, *job.packages.values()]
    disk.folders, disk.moved = [*disk.folders, *job.paths.values()], job.paths
    os.chdir(job.root)
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")

    def exec_module(loader: Any, module: ModuleType) -> None:
        """For a file that the project loads by its path, with importlib."""
        path = disk.in_checkout(os.path.abspath(loader.path))
        if sys._getframe(1).f_globals["__name__"].startswith("leoflow_shim") and within(path, disk.folders):
            module.__name__ = portable_module_name(module.__name__, path, job.root)
            project.execute(module, path)
        else:
            _REAL_EXEC_MODULE(loader, module)

    importlib.machinery.SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
    install_guards()
    disk.guarding = True
    session.builtins |= {"__import__": importer, "open": builtins.open}


def _run(job: Job, project: ProjectModules) -> list[DAG]:
    """The DAGs that Airflow would find; after a failure, those that were finished or begun."""
    try:
        held = [value for value in vars(project.run_dag_file()).values() if isinstance(value, DAG)]
    except Stop:
        held = []
    except BaseException as error:
        if isinstance(error, OSError) and failures.is_ours(error):
            session.error("load-error", f"the file can't be read: {error.strerror}", "check its permissions")
        elif failures.is_ours(error):
            raise
        else:
            session.findings.append(failures.finding_for(error, job.memory_mb))
        held = []
    return list({**scope.registered, **{id(dag): dag for dag in held}}.values())


def _capture(found: list[DAG], job: Job, locator: Locator) -> list[BuiltDag]:
    climbs = session.saw_own_path or any(source.facts.uses_own_path for source in locator.sources.values())
    paths = ProjectPaths(job.root, disk.folders, climbs, _text_read)
    paths.installed = [one for one in disk.installed if not any(within(own, [one]) for own in disk.folders)]
    by_id: dict[str, tuple[DAG, BuiltDag]] = {}
    for dag in found:
        built = capture_dag(dag, job, paths, locator)
        first, first_built = by_id.setdefault(dag.dag_id, (dag, built))
        # Calling a `@dag` function twice gives the same DAG twice, which does no harm.
        if first_built.dag != built.dag:
            session.error(
                "duplicate-dag-id",
                f"the DAG id `{dag.dag_id}` is used twice in this file, and Airflow would keep either one",
                "give each DAG an id of its own; in a loop, put the loop's variable in it",
                dag._leo_place,
                argument="dag_id",
                notes=((f"`{dag.dag_id}` is first used here", first._leo_place),),
            )
    assumes = {kind: dict(sorted(names.items())) for kind, names in sorted(session.assumes.items())}
    return [
        replace(built, dag=replace(built.dag, assumes=assumes)) for _, (_, built) in sorted(by_id.items())
    ]


def _text_read() -> str:
    texts = []
    for access, path in sorted(disk.touched):
        if access == "read" and os.path.isfile(path):
            with open(path, errors="replace") as file:
                texts.append(file.read())
    return "\n".join(texts)


def _worth_telling(findings: list[Finding]) -> Iterator[Finding]:
    import_failed = False
    for finding in findings:
        if not (import_failed and finding.rule in _AFTERMATH):
            yield finding
        import_failed |= finding.severity == "error" and finding.rule in (
            "unknown-import",
            "unknown-operator",
        )
