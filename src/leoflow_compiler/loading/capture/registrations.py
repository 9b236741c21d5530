"""A project's timetables and priority strategies, which Airflow stores only if a plugin lists them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from leoflow_compiler.loading.outcome import Job
from leoflow_shim.api.dag import DAG
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import DAG_MODULE_PREFIX, session
from leoflow_shim.symbolic.readings import collecting
from leoflow_shim.symbolic.value import RuntimeValue

_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")
_ENTRY_POINT = re.compile(r"\b([A-Za-z_]\w*(?:\.\w+)*):[A-Za-z_]")
# Stands for the classes of a list that is computed, or of a plugin that isn't in the project.
_UNREADABLE = "?"


def check_registrations(dag: DAG, job: Job) -> None:
    _check(vars(dag.timetable).get("given"), "timetables", dag._leo_place, job)
    for task in dag.tasks:
        _check(vars(task).get("weight_rule"), "priority_weight_strategies", task._leo_place, job)


def _check(value: object, plugin_list: str, place: Place, job: Job) -> None:
    kind = type(value)
    if isinstance(value, RuntimeValue):
        kind = value._leo.of_class
    if kind is None or isinstance(value, str) or kind.__module__ not in session.module_names:
        return
    name = kind.__name__
    help = f"define it under `plugins/`, and list it in the `{plugin_list}` of an AirflowPlugin there"
    # Airflow gives a DAG file's module a name by which no plugin can import it.
    listed = set() if kind.__module__.startswith(DAG_MODULE_PREFIX) else _registered(plugin_list, job)
    if name in listed:
        return
    if _UNREADABLE in listed:
        message = (
            f"Airflow stores this DAG only if a plugin registers `{name}`, which no plugin is seen to do"
        )
        session.warn("assumed-environment", message, help, place, cause=f"`{name}`")
    else:
        message = f"Airflow can't store this DAG: no plugin registers `{name}`"
        session.error("invalid-argument", message, help, place)


def _registered(plugin_list: str, job: Job) -> set[str]:
    """The classes' names."""
    names: set[str] = set()
    with collecting():
        packaging = "\n".join(_text(Path(job.root, name)) for name in _PACKAGING)
        files = list(_plugin_files(job))
        if "airflow.plugins" in packaging:
            entry_points = list(_modules_named(packaging, job))
            files += entry_points
            if not entry_points:
                names.add(_UNREADABLE)
        for text in map(_text, files):
            if "Plugin" in text and plugin_list in text:
                names.update(_listed_in(text, plugin_list))
    return names


def _listed_in(text: str, plugin_list: str) -> Iterator[str]:
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return
    # By the name that the file knows each class by.
    classes = {node.name: node.name for node in nodes if isinstance(node, ast.ClassDef)}
    classes |= {node.asname or node.name: node.name for node in nodes if isinstance(node, ast.alias)}
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=value):
                if name == plugin_list:
                    items = value.elts if isinstance(value, ast.List | ast.Tuple) else [None]
                    yield from (_class_named(item, classes) for item in items)
            case ast.AugAssign(ast.Name(name)) | ast.Attribute(ast.Name(name)) if name == plugin_list:
                yield _UNREADABLE
            case ast.Attribute(ast.Name(owner), name) if name == plugin_list and owner != "airflow":
                yield _UNREADABLE


def _class_named(item: ast.expr | None, classes: dict[str, str]) -> str:
    if isinstance(item, ast.Attribute):
        return item.attr
    return classes.get(item.id, _UNREADABLE) if isinstance(item, ast.Name) else _UNREADABLE


def _plugin_files(job: Job) -> Iterator[Path]:
    for root in map(Path, job.import_roots):
        if root.name == "plugins":
            yield from sorted(root.rglob("*.py"))


def _modules_named(packaging: str, job: Job) -> Iterator[Path]:
    """Those of the project that an entry point may lead to."""
    for module in _ENTRY_POINT.findall(packaging):
        for root in dict.fromkeys([job.root, f"{job.root}/src", *job.import_roots]):
            place = Path(root, *module.split("."))
            yield from filter(Path.is_file, [place.with_suffix(".py"), place / "__init__.py"])


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""
