"""Between the model and the text of dag.json. A field at its default is left out."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, cast

from leoflow_artifact.controls import escaped_in_json
from leoflow_artifact.lines import with_lines, with_plain_text
from leoflow_artifact.migration import from_format_2_0
from leoflow_artifact.model import (
    FEATURES,
    Dag,
    DagDependency,
    Deadline,
    Expansion,
    Group,
    Label,
    Param,
    Schedule,
    Task,
)
from leoflow_artifact.values import TAGS, Json, tag_of, walk

SCHEMA_VERSION = "2.1"
_ALWAYS_WRITTEN = frozenset({"dependencies", "tasks", "depends_on", "args"})
_NO_DEFAULT = object()
_PARTS = (Dag, Task, Schedule, Group, Label, Expansion, Param, DagDependency, Deadline)
# The fields that hold the author's values, and those that hold other parts of the model.
_VALUE_FIELDS = frozenset(
    {"description", "options", "params", "args", "attributes", "mapping", "label", "assets", "deadlines"}
)
_PART_FIELDS = frozenset({"schedule", "time", "groups", "labels", "tasks"})
_LONGEST_INLINE_VALUE = 100
_on_one_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


class ArtifactError(Exception):
    """A dag.json that can't be read."""


@cache
def _defaults(model: type) -> dict[str, object]:
    def default(spec: dataclasses.Field[Any]) -> object:
        if spec.name in _ALWAYS_WRITTEN and model is not Schedule:
            return _NO_DEFAULT
        return spec.default if spec.default_factory is dataclasses.MISSING else spec.default_factory()

    return {spec.name: default(spec) for spec in dataclasses.fields(model)}


def to_json(value: object) -> Json:
    """Any part of the model, as the document holds it, but with plain text in the place of `$lines`."""
    if isinstance(value, tuple):
        return [to_json(item) for item in value]
    if not isinstance(value, _PARTS):
        return value
    held, kind = vars(value), cast(type, type(value))
    written = {key: to_json(held[key]) for key, usual in _defaults(kind).items() if held[key] != usual}
    for key in written.keys() & {"params", "xcom_input"}:
        written[key] = {name: to_json(item) for name, item in written[key].items()}
    if isinstance(value, Param) and value.default:
        written["default"] = value.default[0]
    return written


def to_document(dag: Dag) -> dict[str, Json]:
    return {"schema_version": SCHEMA_VERSION, **_with_lines(to_json(dag))}


def _with_lines(part: Json) -> Json:
    if isinstance(part, list):
        return [_with_lines(item) for item in part]
    for key in part.keys() & _VALUE_FIELDS:
        part[key] = with_lines(part[key])
    for key in part.keys() & _PART_FIELDS:
        part[key] = _with_lines(part[key])
    return part


def render(document: Mapping[str, Json]) -> str:
    return escaped_in_json(_laid_out(document, "\n")) + "\n"


def render_compactly(document: Mapping[str, Json]) -> str:
    """Several times faster, for a text that no person reads."""
    return escaped_in_json(_on_one_line(document))


def _laid_out(value: Json, margin: str) -> str:
    """Indented JSON, in which a short tagged value takes one line."""
    if not value or not isinstance(value, dict | list | tuple):
        return _on_one_line(value)
    if tag_of(value):
        text = _on_one_line(value)
        if len(text) <= _LONGEST_INLINE_VALUE and '"$lines"' not in text:
            return text
    inner = margin + "  "
    if isinstance(value, dict):
        entries = [f"{inner}{_on_one_line(key)}: {_laid_out(item, inner)}" for key, item in value.items()]
        return "{" + ",".join(entries) + margin + "}"
    items = [inner + _laid_out(item, inner) for item in value]
    return "[" + ",".join(items) + margin + "]"


def from_document(document: Mapping[str, Json]) -> Dag:
    """The model of a document that the schema accepts, in this format or an older one."""
    plain = with_plain_text(dict(document))
    held = _with_tuples(plain, "dependencies", "pinned_requirements", "requires", "import_roots")
    version = held.pop("schema_version")
    held["schedule"] = _schedule(held["schedule"])
    held["params"] = _params(held)
    held["groups"] = tuple(Group(**{**group, "mapping": _mapping(group)}) for group in held.get("groups", ()))
    held["labels"] = tuple(Label(**label) for label in held.get("labels", ()))
    held["tasks"] = tuple(_task(task) for task in held["tasks"])
    held["deadlines"] = tuple(Deadline(**one) for one in held.get("deadlines", ()))
    held["dag_dependencies"] = tuple(DagDependency(**one) for one in held.get("dag_dependencies", ()))
    if version == "2.0":
        return from_format_2_0(Dag(**held))
    return Dag(**held)


def refuse_unknown(document: Json) -> None:
    """Refuse a major version, feature or tag that we don't know, before a schema muddles the cause."""
    upgrade = "; a newer leoflow may read it"
    version = document.get("schema_version") if isinstance(document, dict) else None
    if not isinstance(version, str):
        raise ArtifactError("it is not a dag.json: it has no schema_version")
    if version == "1.0":
        raise ArtifactError(
            "its format is 1.0, which only the Leoflow control plane reads; "
            "give the DAG's source, or compile that with `--target leoflow-2.0`"
        )
    if version.partition(".")[0] != SCHEMA_VERSION.partition(".")[0]:
        raise ArtifactError(f"its format is {version}, and this leoflow reads {SCHEMA_VERSION}{upgrade}")
    required = document.get("requires")
    for feature in required if isinstance(required, list) else ():
        if feature not in FEATURES:
            raise ArtifactError(f"it requires the unknown feature {feature!r}{upgrade}")
    tasks = document.get("tasks")
    for task in tasks if isinstance(tasks, list) else ():
        args = task.get("args") if isinstance(task, dict) else None
        for value in walk(list(args.values())) if isinstance(args, dict) else ():
            if (tag := tag_of(value)) and tag not in TAGS:
                raise ArtifactError(f"it holds a value with the unknown tag {tag}{upgrade}")


def values_in(dag: Dag) -> Iterator[Json]:
    """Every encoded value that the author gave."""
    yield from (dag.description, dag.tags, dag.schedule.delta, dag.schedule.assets)
    yield from (*dag.options.values(), *dag.schedule.args.values())
    for params in (dag.params, *(task.params for task in dag.tasks)):
        yield from (value for param in params.values() for value in (*param.default, param.schema))
    yield from (value for task in dag.tasks for _, value in task.arguments())


def _with_tuples(document: Mapping[str, Json], *keys: str) -> dict[str, Any]:
    return {key: tuple(value) if key in keys else value for key, value in document.items()}


def _schedule(document: Mapping[str, Json]) -> Schedule:
    held = _with_tuples(document, "expressions")
    if "time" in held:
        held["time"] = _schedule(held["time"])
    return Schedule(**held)


def _params(owner: Mapping[str, Json]) -> dict[str, Param]:
    return {
        name: Param(**{**param, "default": (param["default"],) if "default" in param else ()})
        for name, param in owner.get("params", {}).items()
    }


def _mapping(owner: Mapping[str, Json]) -> Expansion | None:
    return Expansion(**owner["mapping"]) if "mapping" in owner else None


def _task(document: Mapping[str, Json]) -> Task:
    held = _with_tuples(document, "depends_on", "templated_fields", "configured")
    held["mapping"] = _mapping(held)
    held["params"] = _params(held)
    held["xcom_input"] = {name: tuple(ids) for name, ids in held.get("xcom_input", {}).items()}
    return Task(**held)
