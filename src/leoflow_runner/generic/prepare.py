"""Gets a DAG ready to run in this process, or refuses it."""

from __future__ import annotations

import importlib.metadata
import sys
from dataclasses import dataclass
from typing import Any

import pendulum
from packaging.requirements import Requirement

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag, Task
from leoflow_artifact.real.imports import enter_project
from leoflow_artifact.real.values import is_a
from leoflow_artifact.rebuild.dag import Rebuilder, Unbuildable, apply_fields
from leoflow_artifact.rebuild.schedules import timetable
from leoflow_artifact.values import is_known
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.expansion import WHOLE, KnownLengths, lengths_in_artifact, mappings_of
from leoflow_runner.generic.old_context import supply_airflow2_context
from leoflow_runner.generic.source import load_source
from leoflow_runner.process.channel import Message


@dataclass
class Prepared:
    """A DAG as real Airflow objects: rebuilt from the artifact, imported from its source, or both."""

    model: Dag
    # Each is None if nothing needs it.
    rebuilt: Any
    source: Any
    # The scheduler's form of it, if the run has a logical date.
    timetable: Any = None

    @property
    def dag(self) -> Any:
        return self.source or self.rebuilt

    def operator(self, task_id: str) -> Any:
        if self.model.tasks_by_id[task_id].from_source:
            return self.source.task_dict[task_id]
        return self.rebuilt.task_dict[task_id]


def prepare(request: Message) -> tuple[Prepared, Message]:
    model, root = from_document(request["document"]), request["root"]
    notices = _check_installed(request["dependencies"])
    enter_project(root, model.import_roots, model.packages, request["paths"])
    tasks = [model.tasks_by_id[task_id] for task_id in request["tasks"]]

    prepared = Prepared(model, rebuilt=None, source=None)
    if _needs_source(model, tasks):
        prepared.source = load_source(model, root, request["as_airflow2"])
        for task in model.tasks:
            apply_fields(prepared.source.task_dict[task.task_id], task)
    if prepared.source is None or not all(task.from_source for task in tasks):
        try:
            prepared.rebuilt = Rebuilder(model, root).build(set(request["tasks"]))
        except Unbuildable as error:
            raise Refusal(str(error)) from error

    if _has_custom_timetable(model):
        schedule = prepared.source.timetable
    else:
        schedule = timetable(model.schedule)
    if schedule is not None and request["logical_date"] is not None:
        schedule = _for_scheduling(schedule)
    else:
        schedule = None
    prepared.timetable = schedule
    if request["as_airflow2"]:
        supply_airflow2_context(model, schedule)
    return prepared, {
        "interval": _interval(schedule, request["logical_date"]),
        "measured": _measured(prepared),
        "notices": notices,
    }


def _needs_source(dag: Dag, tasks: list[Task]) -> bool:
    if _has_custom_timetable(dag) or any(task.from_source for task in tasks):
        return True
    callbacks = [dag.options.get("on_success_callback"), dag.options.get("on_failure_callback")]
    return not is_known(callbacks) or lengths_in_artifact(dag) is None


def _has_custom_timetable(dag: Dag) -> bool:
    schedules = filter(None, [dag.schedule, dag.schedule.time])
    return any(schedule.kind == "custom" for schedule in schedules)


def _check_installed(dependencies: list[str]) -> list[str]:
    """A missing provider is refused; another package may be needed by no task that runs."""
    providers = []
    notices = []
    for requirement in map(Requirement, dependencies):
        if requirement.marker is not None and not requirement.marker.evaluate():
            continue
        if any(importlib.metadata.distributions(name=requirement.name)):
            continue
        if "airflow-provider" in requirement.name:
            providers.append(f"'{requirement}'")
        else:
            notices.append(f"The tasks' environment lacks {requirement}, which the project declares.")
    if providers:
        raise Refusal(
            f"the tasks' environment lacks {', '.join(providers)}; "
            f"install it: {sys.executable} -m pip install {' '.join(providers)}"
        )
    return notices


def _for_scheduling(schedule: Any) -> Any:
    """The SDK's timetables only describe a schedule; the scheduler's can work out dates."""
    if hasattr(schedule, "infer_manual_data_interval"):
        return schedule
    from airflow.serialization.encoders import coerce_to_core_timetable

    return coerce_to_core_timetable(schedule)


def _interval(schedule: Any, logical_date: str | None) -> list[str | None]:
    if schedule is None or logical_date is None:
        return [logical_date, logical_date]
    found = schedule.infer_manual_data_interval(run_after=pendulum.parse(logical_date))
    return [pendulum.instance(end).in_timezone("UTC").isoformat() for end in (found.start, found.end)]


def _measured(prepared: Prepared) -> KnownLengths | None:
    """The length of each value to map over that isn't a task's result."""
    if not prepared.source:
        return lengths_in_artifact(prepared.model)
    groups = prepared.source.task_group.get_task_group_dict()
    measured = {}
    for key, mapping in mappings_of(prepared.model).items():
        if key in groups:
            over = groups[key]._expand_input.value
        else:
            over = prepared.source.task_dict[key]._get_specified_expand_input().value
        if mapping.kind != "expand":
            over = {WHOLE: over}
        lengths = {}
        for name, value in over.items():
            if not is_a(value, "XComArg"):
                lengths[name] = len(value)
        measured[key] = lengths
    return measured
