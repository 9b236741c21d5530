"""What a task of Cosmos's hands to dbt."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from leoflow_compiler.loading.dbt.excerpts import Excerpt, Excerpts
from leoflow_compiler.loading.dbt.project import DbtProject, in_checkout, projects
from leoflow_compiler.loading.dbt.selection import TESTS, UnknownSelection
from leoflow_shim.api.mapping import MappedOperator
from leoflow_shim.symbolic.shadows import is_knowable
from leoflow_shim.symbolic.value import RuntimeValue

# By dbt's command: the kinds of node that it acts on.
_KINDS = {
    "run": ("model",),
    "seed": ("seed",),
    "snapshot": ("snapshot",),
    "source": ("source",),
    "test": TESTS,
    "build": ("model", "seed", "snapshot", *TESTS),
}
_excerpts_of = cache(Excerpts)


def excerpts_for(task: Any) -> Iterator[Excerpt]:
    """With absolute paths. Where it isn't known which nodes the task selects, all of the project counts."""
    is_mapped = isinstance(task, MappedOperator)
    kind = task.operator_class if is_mapped else type(task)
    folder = (task._leo.given if is_mapped else vars(task)).get("project_dir")
    if isinstance(folder, RuntimeValue):
        folder = folder._leo.shadow if is_knowable(folder) else None
    is_dbt = any(one.__module__ == "cosmos.operators.base" for one in kind.__mro__)
    if not (is_dbt and isinstance(folder, str | os.PathLike)):
        return
    if str(folder) not in projects:
        projects[str(folder)] = DbtProject(in_checkout(folder), {})
    project = projects[str(folder)]
    excerpts = _excerpts_of(project)
    try:
        if is_mapped or not project.nodes:
            raise UnknownSelection
        found = excerpts.of_nodes(_selected(task, project))
    except UnknownSelection:
        found = excerpts.of_everything() if project.settings else excerpts.of_nodes(project.nodes)
    for excerpt in found:
        if project.folder:
            yield excerpt._replace(file=os.path.join(project.folder, excerpt.file))
        elif excerpt.part:
            yield excerpt


def _selected(task: Any, project: DbtProject) -> list[str]:
    command = _words(getattr(task, "base_cmd", None))
    if not command or command[0] not in _KINDS or _words(vars(task).get("dbt_cmd_flags")):
        raise UnknownSelection
    held = vars(task)
    select = _words(held.get("select")) + _words(held.get("models"))
    # Under another mode of indirect selection, fewer tests are excluded.
    exclude = _words(held.get("exclude")) if held.get("indirect_selection") is None else []
    chosen = project.selection.select(select, exclude, "".join(_words(held.get("selector"))))
    return [key for key in chosen if project.nodes[key]["resource_type"] in _KINDS[command[0]]]


def _words(value: Any) -> list[str]:
    if value is None:
        return []
    words = list(value) if type(value) in (list, tuple) else [value]
    if any(type(word) is not str or "{" in word for word in words):
        raise UnknownSelection
    return words
