"""The files that differ between two sides, among those that a DAG file loads or names."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.project.discover.walk import may_hold_dags
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.diff.statements import parsed

_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*")


class ChangedFile(NamedTuple):
    # From the sides' anchors, as are the DAG files in `users`.
    name: str
    # Empty on a side that lacks it.
    old: bytes
    new: bytes
    users: frozenset[str]


def changed_files(old: Side, new: Side) -> Iterator[ChangedFile]:
    users: dict[str, set[str]] = {}
    for side in (old, new):
        for dag_file, load in side.loads.items():
            for name in load.files:
                users.setdefault(name, set()).add(dag_file)
    loaded_before = {name for load in old.loads.values() for name in load.files}
    loaded_now = {name for load in new.loads.values() for name in load.files}
    for name in sorted(users):
        # What only one side loads came or went with a change elsewhere, unless it is a DAG file.
        if name in users[name] or (name in loaded_before and name in loaded_now):
            before, after = _read(old, name), _read(new, name)
            if before != after:
                yield ChangedFile(name, before, after, frozenset(users[name]))
    yield from _named_but_not_loaded(old, new, users)


def _named_but_not_loaded(old: Side, new: Side, users: dict[str, set[str]]) -> Iterator[ChangedFile]:
    """Such as a file that a task opens, or a module that is imported in a branch that wasn't taken."""
    texts, words = {}, set()
    for module in users:
        if module.endswith(".py"):
            texts[module] = _read(new, module).decode(errors="replace")
            words.update(_NAME.findall(texts[module]))
    words |= {part for word in words for part in word.split(".")}
    known = {*users, *(name for load in new.loads.values() for name in load.excerpted)}
    for name in _files_of(old) if texts else ():
        word = os.path.basename(name).removesuffix(".py")
        if name in known or word not in words or "." not in os.path.basename(name):
            continue
        before, after = _read(old, name), _read(new, name)
        if before == after:
            continue
        found: set[str] = set()
        for module, text in texts.items():
            if word in text and _names(module, parsed(module, _read(new, module)), name):
                found |= users[module]
        if found:
            yield ChangedFile(name, before, after, frozenset(found))


def _names(module: str, tree: ast.AST | None, name: str) -> bool:
    """Whether the module imports the file, or has its name in a string."""
    dotted = "." + name.removesuffix(".py").replace(os.sep, ".")
    for node in ast.walk(tree) if tree else ():
        imported = []
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if os.path.basename(name) in _NAME.findall(node.value):
                return True
        elif isinstance(node, ast.Import):
            imported = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = module.split(os.sep)[: -node.level] if node.level else []
            source = ".".join([*package, *filter(None, [node.module])])
            imported = [source, *(f"{source}.{alias.name}".lstrip(".") for alias in node.names)]
        if name.endswith(".py") and any(dotted.endswith(f".{one}") for one in imported):
            return True
    return False


def _files_of(side: Side) -> Iterator[str]:
    for root in sorted(side.roots):
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = sorted(one for one in subfolders if may_hold_dags(os.path.join(folder, one)))
            for name in sorted(names):
                yield side.name_of(os.path.join(folder, name))


def _read(side: Side, name: str) -> bytes:
    path = os.path.normpath(os.path.join(side.anchor, name))
    try:
        return archives.read_bytes(path) if archives.isfile(path) else b""
    except OSError:
        return b""
