"""The macros that the project's plugins offer, read from their source."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator

from leoflow_artifact.airflow.macros import MACROS
from leoflow_artifact.model import Task
from leoflow_artifact.values import walk
from leoflow_compiler.loading.outcome import Job, TemplateFile
from leoflow_shim.symbolic.files import disk

_MACRO = re.compile(r"\bmacros\.(\w+)")
_MACRO_OF_PLUGIN = re.compile(r"\bmacros\.(\w+)(?:\.(\w+))?")


def plugin_macros(
    tasks: list[Task], included: Iterable[TemplateFile | None], job: Job
) -> dict[str, frozenset[str] | None]:
    """Plugins are read only for a DAG that may use one, so that other DAGs don't depend on them."""
    texts = [file.text for file in included if file]
    for task in tasks:
        for name, value in task.arguments():
            if name in task.templated_fields:
                texts += [part for part in walk(value) if type(part) is str and "macros." in part]
    if all(MACROS.issuperset(_MACRO.findall(text)) for text in texts):
        return {}
    plugins: dict[str, frozenset[str] | None] = {}
    for root in job.import_roots:
        if os.path.basename(root) == "plugins" and disk.holds_project_code(root):
            for file in _modules_in(root):
                plugins.update(_plugins_in(file))
    plugins.pop("", None)
    return plugins


def plugin_macros_in(text: str) -> list[tuple[str, str]]:
    """Each that a template uses: its plugin's file, and its name, which is empty if it isn't written out."""
    used = [pair for pair in _MACRO_OF_PLUGIN.findall(text) if pair[0] not in MACROS]
    found = []
    for folder in dict.fromkeys(disk.folders) if used else ():
        if os.path.basename(folder) == "plugins" and disk.holds_project_code(folder):
            for file in _modules_in(folder):
                offered = dict(_plugins_in(file))
                for plugin, macro in used:
                    if plugin in offered:
                        found.append((file, macro if macro in (offered[plugin] or ()) else ""))
                    elif "" in offered:
                        found.append((file, ""))
    return found


def _modules_in(folder: str) -> Iterator[str]:
    for name in disk.names_in(folder) if os.path.isdir(folder) else ():
        path = os.path.join(folder, name)
        if name.endswith(".py") and not disk.secret_source(path):
            yield path
        elif name.isidentifier() and name != "__pycache__" and not os.path.islink(path):
            yield from _modules_in(path)


def _plugins_in(file: str) -> Iterator[tuple[str, frozenset[str] | None]]:
    try:
        with open(file, "rb") as stream, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(stream.read())
    except (OSError, SyntaxError, ValueError):
        return
    # A macro goes by its function's own name, which an alias or an assignment hides.
    own_names = set()
    for node in tree.body:
        if isinstance(node, ast.FunctionDef):
            own_names.add(node.name)
        elif isinstance(node, ast.ImportFrom):
            own_names.update(alias.name for alias in node.names if not alias.asname)
    for node in tree.body:
        match _attributes(node):
            case {"name": ast.Constant(str(name)), "macros": ast.List(items) | ast.Tuple(items)}:
                names = frozenset(map(ast.unparse, items))
                yield name, names if names <= own_names else None
            case {"name": ast.Constant(str(name)), "macros": _}:
                yield name, None
            case {"macros": _}:
                # Its name is computed or inherited.
                yield "", None


def _attributes(node: ast.stmt) -> dict[str, ast.expr | None]:
    attributes: dict[str, ast.expr | None] = {}
    for statement in node.body if isinstance(node, ast.ClassDef) else ():
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=value):
                attributes[name] = value
            case ast.AugAssign(ast.Name(name)):
                attributes[name] = None
    return attributes
