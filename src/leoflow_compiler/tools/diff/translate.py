"""Puts the old side in the new side's names, so that what follows from a rename is no difference."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping

from leoflow_artifact.document import from_document, to_document
from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.tools.diff.changes import exact

_QUOTED = re.compile(r"""(?<=['"])[\w.-]+(?=['"])""")
_JOINS = ("upstream_join_id", "downstream_join_id")


class Translation:
    """Applies the renames of tasks, groups, functions and the DAG's module to the old DAG."""

    def __init__(self, old: Dag, new: Dag, tasks: Mapping[str, str], groups: Mapping[str, str]) -> None:
        self._tasks, self._groups = tasks, groups
        self._modules = {_module_name(old): _module_name(new)}
        # A decorated function gives its name to its task, group or DAG.
        renames = [(old.dag_id, new.dag_id), *groups.items(), *tasks.items()]
        self._functions = {last_part(was): last_part(now) for was, now in renames}

    def dag(self, old: Dag) -> Dag:
        """With the ids and references that can't have stayed as they were."""
        if not self._tasks and not self._groups:
            return old
        document = rewritten(to_document(old), self._reference)
        ends = {f"{was}.{join}": f"{now}.{join}" for was, now in self._groups.items() for join in _JOINS}
        for task in document["tasks"]:
            _rename(task, ["task_id"], self._tasks)
            _rename(task, ["group"], self._groups)
            task["depends_on"] = sorted(self._tasks.get(one, one) for one in task["depends_on"])
            for sources in task.get("xcom_input", {}).values():
                sources[:] = [self._tasks.get(one, one) for one in sources]
        for group in document.get("groups", ()):
            _rename(group, ["group_id", "parent"], self._groups)
            for name, ids in group.get("wired", {}).items():
                renamed = self._groups if name == "upstream_groups" else self._tasks
                group["wired"] = {**group["wired"], name: sorted(renamed.get(one, one) for one in ids)}
        ends |= self._tasks
        for label in document.get("labels", ()):
            _rename(label, ["upstream", "downstream"], ends)
        return from_document(document)

    def explains(self, old: Json, new: Json, field: tuple[str | int, ...] = ()) -> bool:
        """Whether the author only followed a rename, where they were free not to."""
        if field == ("operator_class",) and isinstance(old, str):
            return bool(self._class(old) == new)
        if field[:1] == ("xcom_input",) and self._tasks and type(old) is type(new) is list:
            return sorted(old) == sorted(new)
        return exact(rewritten(old, self._mention)) == exact(new)

    def _reference(self, value: Json) -> Json:
        match tag_of(value):
            case "$xcom":
                _rename(held := dict(value["$xcom"]), ["task_id"], self._tasks)
                return {"$xcom": held}
            case "$mapped_arg":
                _rename(held := dict(value["$mapped_arg"]), ["group_id"], self._groups)
                return {"$mapped_arg": held}
        return value

    def _mention(self, value: Json) -> Json:
        if isinstance(value, str) and "xcom_pull" in value:
            return _QUOTED.sub(lambda found: self._tasks.get(found[0], found[0]), value)
        if tag_of(value) == "$function":
            module, parts = value["$function"]["module"], value["$function"]["qualname"].split(".")
            qualname = ".".join(self._functions.get(part, part) for part in parts)
            return {"$function": {"module": self._modules.get(module, module), "qualname": qualname}}
        return value

    def _class(self, path: str) -> str:
        module, dot, name = path.partition(".")
        return self._modules.get(module, module) + dot + name


def _module_name(dag: Dag) -> str:
    return os.path.splitext(os.path.basename(dag.source))[0]


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


def rewritten(value: Json, rewrite: Callable[[Json], Json]) -> Json:
    """A copy, in which `rewrite` has seen each part, outermost first."""
    holder = [value]
    pending: list[tuple[Json, Json]] = [(holder, 0)]
    while pending:
        owner, key = pending.pop()
        part = owner[key]
        if (replaced := rewrite(part)) is not part:
            owner[key] = replaced
        elif isinstance(part, dict | list):
            owner[key] = copied = part.copy()
            pending += [(copied, inner) for inner in (part if isinstance(part, dict) else range(len(part)))]
    return holder[0]


def _rename(held: dict[str, Json], keys: Iterable[str], names: Mapping[str, str]) -> None:
    held.update({key: names[held[key]] for key in keys if held.get(key) in names})
