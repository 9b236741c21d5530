"""The Jinja templates in a task's arguments, for the rules that read them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact.model import Task
from leoflow_artifact.values import Json, tag_of


class Template(NamedTuple):
    argument: str
    text: str
    # For an inlined file, its path from the project root.
    path: str | None = None


def rendered_texts(task: Task) -> Iterator[Template]:
    """Every text that Airflow renders for this task."""
    for name, value in task.arguments():
        if name in task.templated_fields:
            yield from _texts(name, value)


def _texts(argument: str, value: Json) -> Iterator[Template]:
    tag = tag_of(value)
    if isinstance(value, str):
        yield Template(argument, value)
    elif tag == "$file":
        yield Template(argument, value[tag]["text"], value[tag]["path"])
    elif tag == "$concat":
        yield Template(
            argument, "".join(part if isinstance(part, str) else "/project" for part in value[tag])
        )
    elif tag == "$dict":
        yield from _texts(argument, [item for _, item in value[tag]])
    elif tag in ("$tuple", "$set"):
        yield from _texts(argument, value[tag])
    elif tag is None and isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(argument, item)


def free_names(text: str) -> frozenset[str]:
    """The variables that a template takes from its context; none if it isn't valid Jinja."""
    import jinja2
    from jinja2 import meta

    environment = jinja2.Environment(extensions=["jinja2.ext.do"])
    try:
        tree = environment.parse(text)
    except jinja2.TemplateSyntaxError:
        return frozenset()
    # Finding the names compiles the template, which refuses filters that it doesn't know.
    environment.filters |= {node.name: str for node in tree.find_all(jinja2.nodes.Filter)}
    environment.tests |= {node.name: callable for node in tree.find_all(jinja2.nodes.Test)}
    return frozenset(meta.find_undeclared_variables(tree))
