"""Reads a dag.json that came from anywhere."""

from __future__ import annotations

import graphlib
import json
from collections.abc import Iterator
from typing import Any

from leoflow_artifact.document import (
    SCHEMA_VERSION,
    ArtifactError,
    from_document,
    refuse_unknown,
    to_document,
    values_in,
)
from leoflow_artifact.model import Dag, Group, Schedule, Task
from leoflow_artifact.values import decode, duration_seconds, payloads, tag_of
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.schema import validator


def parse_artifact(data: bytes, name: str) -> dict[str, Any]:
    """A document that `from_document` can take, or UsageError with the cause."""
    try:
        document = json.loads(data, parse_constant=_no_constant)
        refuse_unknown(document)
        problem = next(_problems(document), None)
    except json.JSONDecodeError as error:
        cut_short = not error.doc[error.pos :].strip() or error.msg.startswith("Unterminated")
        problem = f"it is cut short at line {error.lineno}" if cut_short else f"it is not JSON: {error}"
    except RecursionError:
        problem = "it is nested too deeply"
    except (ArtifactError, ValueError) as error:
        problem = str(error)
    if problem:
        raise UsageError(f"{name} can't be read: {problem}")
    return dict(document)


def read_artifact(path: str) -> dict[str, Any]:
    with open(path, "rb") as file:
        return parse_artifact(file.read(), path)


def _no_constant(text: str) -> None:
    raise ValueError(f"JSON has no {text}")


def _misplaced_values(dag: Dag) -> Iterator[str]:
    """The schema can't tell arguments by name from one tagged value, and checks neither as the other."""
    owners: list[Task | Group] = [*dag.tasks, *dag.groups]
    mappings = [owner.mapping for owner in owners if owner.mapping]
    by_name = [dag.options, dag.schedule.args, *(group.options for group in dag.groups)]
    by_name += [named for task in dag.tasks for named in (task.args, task.attributes)]
    by_name += [mapping.over for mapping in mappings if mapping.kind == "expand"]
    if any(type(named) is not dict or tag_of(named) for named in by_name):
        yield "it holds a single value in place of arguments by name"
    for mapping in mappings:
        # A description is any one value.
        alone = {**to_document(Dag("-", "-", Schedule("none"))), "description": mapping.over}
        if not validator("dag").is_valid(alone):
            yield "it maps over a malformed value"


def _problems(document: dict[str, Any]) -> Iterator[str]:
    for error in validator("dag").iter_errors(document):
        newer = (
            "; a newer leoflow may read it"
            if document["schema_version"] not in ("2.0", SCHEMA_VERSION)
            else ""
        )
        yield f"at /{'/'.join(map(str, error.instance_path))}: {error.message[:200]}{newer}"
    dag = from_document(document)
    if len(dag.tasks_by_id) < len(dag.tasks):
        yield "a task id is repeated"
    yield from _misplaced_values(dag)
    values = list(values_in(dag))
    referred = {task_id for task in dag.tasks for task_id in task.depends_on}
    referred |= {
        xcom["task_id"]
        for task in dag.tasks
        if not task.from_source
        for xcom in payloads(task.mapping and task.mapping.over, "$xcom")
    }
    for task_id in sorted(referred - dag.tasks_by_id.keys()):
        yield f"it refers to a task `{task_id}` that it lacks"
    groups = {task.group for task in dag.tasks} | {group.parent for group in dag.groups}
    for group_id in groups - {None, *dag.groups_by_id}:
        yield f"it refers to a group `{group_id}` that it lacks"
    edges: list[dict[str, Any]] = [
        {task.task_id: task.depends_on for task in dag.tasks},
        {one.group_id: [one.parent] for one in dag.groups},
    ]
    try:
        for graph in edges:
            graphlib.TopologicalSorter[Any](graph).prepare()
        for value in values:
            decode(value, lambda tag, held: tag)
            float(duration_seconds(value) or 0)
    except graphlib.CycleError:
        yield "its tasks or groups form a cycle"
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        yield f"it holds a malformed value ({error})"
