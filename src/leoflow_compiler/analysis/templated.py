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


def rendered_texts(task: Task) -> Iterator[Template]:
    """Every text that Airflow renders for this task."""
    for name, value in task.arguments():
        if name in task.templated_fields:
            yield from texts_in(name, value)


def texts_in(argument: str, value: Json) -> Iterator[Template]:
    """The texts that rendering this value would reach."""
    tag = tag_of(value)
    if isinstance(value, str):
        yield Template(argument, value)
    elif tag == "$file":
        yield Template(argument, value[tag]["text"], value[tag]["path"])
    elif tag == "$concat":
        yield Template(
            argument, "".join(part if isinstance(part, str) else "/project" for part in value[tag])
        )
    elif tag == "$path":
        yield Template(argument, f"/project/{value[tag]}")
    elif tag == "$dict":
        yield from texts_in(argument, [item for _, item in value[tag]])
    elif tag in ("$tuple", "$set"):
        yield from texts_in(argument, value[tag])
    elif tag is None and isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(argument, item)


def has_usual_jinja(dag: Dag) -> bool:
    settings = dag.options.get("jinja_environment_kwargs", {})
    return isinstance(settings, dict) and settings.keys() <= _LAYOUT_SETTINGS


def free_names(text: str) -> frozenset[str]:
    """The variables that a template takes from its context; none if it isn't valid Jinja."""
    return frozenset(read_template(text).names)
