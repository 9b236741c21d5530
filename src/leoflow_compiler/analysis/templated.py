"""The Jinja templates in a task's arguments, for the rules that read them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.analysis.jinja import read_template

# Jinja's settings that change neither its syntax, nor its names, nor where it finds files.
_LAYOUT_SETTINGS = frozenset(
    {"keep_trailing_newline", "trim_blocks", "lstrip_blocks", "newline_sequence", "autoescape", "cache_size"}
)


class Template(NamedTuple):
    argument: str
    text: str
    # For an inlined file, its path from the project root.
    path: str | None = None


def rendered_texts(task: Task, holding: str = "") -> Iterator[Template]:
    """Every text that Airflow renders for this task, or only those that hold some text."""
    for name, value in task.arguments():
        if name in task.templated_fields:
            yield from texts_in(name, value, holding)


def texts_in(argument: str, value: Json, holding: str = "") -> Iterator[Template]:
    """The texts that rendering this value would reach. A table's schema alone may have thousands."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            if holding in value:
                yield Template(argument, value)
        elif isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict):
            tag = tag_of(value)
            if tag is None:
                pending += reversed(value.values())
            elif tag != "$file":
                pending.append(_rendered_part(tag, value[tag]))
            elif holding in value[tag]["text"]:
                yield Template(argument, value[tag]["text"], value[tag]["path"])


def _rendered_part(tag: str, payload: Json) -> Json:
    if tag == "$concat":
        return "".join(part if isinstance(part, str) else "/project" for part in payload)
    if tag == "$path":
        return f"/project/{payload}"
    if tag == "$dict":
        return [item for _, item in payload]
    if tag in ("$tuple", "$set"):
        return payload
    return None


def has_usual_jinja(dag: Dag) -> bool:
    settings = dag.options.get("jinja_environment_kwargs", {})
    return isinstance(settings, dict) and settings.keys() <= _LAYOUT_SETTINGS


def free_names(text: str) -> frozenset[str]:
    """The variables that a template takes from its context; none if it isn't valid Jinja."""
    return frozenset(read_template(text).names)
