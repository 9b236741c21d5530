"""Imports a bundled DAG's source, and makes sure that it is what the artifact describes."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import Iterator
from typing import Any

from leoflow_artifact.bundled import digest_of
from leoflow_artifact.loader.deployed import Deployed, Mismatch
from leoflow_artifact.real.compare import describe, differences
from leoflow_artifact.real.imports import enter_project
from leoflow_artifact.real.recorder import record_arguments
from leoflow_artifact.rebuild.dag import apply_fields
from leoflow_artifact.rebuild.source import import_dags

# A cluster's settings give these other defaults. The scheduler has the artifact's, so those apply.
_LIMITS = ("catchup", "max_active_runs", "max_active_tasks")
_FROM_ARTIFACT = (*_LIMITS, "retries", "retry_delay_seconds", "execution_timeout_seconds")
_FOR_SCHEDULING = ("schedule", "max_consecutive_failed_dag_runs")
_MOST_SHOWN = 5

_start_recording = functools.cache(record_arguments)


def compared_source(deployed: Deployed) -> Any:
    """Raises Mismatch."""
    model, real = deployed.model, _imported(deployed)
    ignored = _FROM_ARTIFACT if deployed.plan["source_reasons"] else (*_FROM_ARTIFACT, *_FOR_SCHEDULING)
    found = []
    for difference in differences(model, real, deployed.root):
        if difference.field.partition(".")[0] not in ignored:
            found.append(f"\n  {describe(difference)}")
    if found:
        shown = "".join(found[:_MOST_SHOWN])
        raise Mismatch(f"here, {model.source} builds another DAG than its artifact describes:{shown}")
    for name in _LIMITS:
        setattr(real, name, getattr(model, name))
    for task in model.tasks:
        apply_fields(real.task_dict[task.task_id], task)
    return real


def run_callbacks(deployed: Deployed, task_id: str | None, name: str, context: Any) -> None:
    """The DAG isn't compared first, so that an alert still goes out when a task failed for a difference."""
    dag = _imported(deployed)
    context["dag"] = dag
    if "task" in context:
        context["task"] = context["ti"].task = dag.task_dict[context["task"].task_id]
    callbacks = getattr(dag.task_dict[task_id] if task_id else dag, name) or []
    for callback in callbacks if isinstance(callbacks, list | tuple) else [callbacks]:
        try:
            callback(context)
        except Exception:
            logging.getLogger(__name__).exception("The %s of %s failed", name, task_id or dag.dag_id)


def refuse_changed_files(deployed: Deployed) -> None:
    changed = []
    for name, digest in deployed.plan["files"].items():
        try:
            with open(os.path.join(deployed.root, name), "rb") as file:
                if digest_of(file.read()) != digest:
                    changed.append(f"{name} was changed")
        except OSError:
            changed.append(f"{name} is missing")
    if changed:
        raise Mismatch(
            f"the source of `{deployed.model.dag_id}` no longer matches its artifact: "
            f"{', '.join(changed[:_MOST_SHOWN])}; change the project instead, and bundle it again"
        )


def enter(deployed: Deployed) -> None:
    """Make the project's modules importable, and its absolute paths lead into the bundle."""
    model, before = deployed.model, os.getcwd()
    paths: dict[str, str] = {}
    for there, here in deployed.plan["paths"].items():
        paths.update(
            _redirections(there, os.path.normpath(os.path.join(deployed.root, here)), deployed.bundle)
        )
    enter_project(deployed.root, model.import_roots, model.packages, paths)
    if "working_directory" not in model.assumes.get("host", {}):
        os.chdir(before)


def _redirections(there: str, here: str, bundle: str) -> Iterator[tuple[str, str]]:
    """The bundle itself may lie at such a path, and Airflow must still find it there."""
    if os.path.commonpath([there, bundle]) != there:
        yield there, here
    elif os.path.isdir(here):
        for name in os.listdir(here):
            yield from _redirections(os.path.join(there, name), os.path.join(here, name), bundle)


def _imported(deployed: Deployed) -> Any:
    if deployed.imported is None:
        refuse_changed_files(deployed)
        enter(deployed)
        _start_recording()
        model = deployed.model
        try:
            real = import_dags(deployed.source_path).get(model.dag_id)
        except Exception as error:
            logging.getLogger(__name__).exception("Importing %s failed", model.source)
            raise Mismatch(f"{model.source} doesn't load: {type(error).__name__}: {error}") from error
        if real is None:
            raise Mismatch(f"here, {model.source} doesn't define `{model.dag_id}`")
        real.fileloc = deployed.source_path
        real.resolve_template_files()
        deployed.imported = real
    return deployed.imported
