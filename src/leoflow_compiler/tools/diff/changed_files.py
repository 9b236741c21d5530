"""The files that differ between two sides, among those that a DAG file loads or names."""

from __future__ import annotations

import ast
import functools
import os
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.loading.code.mentions import mentions_in, paths_in
from leoflow_compiler.loading.code.pieces import Piece, Source
from leoflow_compiler.project.discover.git_ignore import ignored_paths
from leoflow_compiler.project.discover.walk import may_hold_dags
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.diff.statements import parsed

_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*")
_NOT_A_FOLDERS_CONTENT = re.compile(r"dag\.json|README.*|\.git.*|.*\.lock|(requirements|constraints).*\.txt")


class ChangedFile(NamedTuple):
    # From the sides' anchors, as are the DAG files in `users`.
    name: str
    # Empty on a side that lacks it.
    old: bytes
    new: bytes
    users: frozenset[str]
    # Otherwise it is only named.
    is_loaded: bool = True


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
    with_code = {folder for module in texts for folder in PurePath(module).parents}

    @functools.cache
    def named_folders(folder: str) -> set[str]:
        above = (PurePath(folder), *PurePath(folder).parents)
        return {one.name for one in above if one not in with_code} & words

    for name in sorted({*_files_of(old), *_files_of(new)} - known) if texts else ():
        word = os.path.basename(name).removesuffix(".py")
        is_named = word in words and "." in os.path.basename(name)
        folders = named_folders(os.path.dirname(name))
        if _NOT_A_FOLDERS_CONTENT.fullmatch(os.path.basename(name)):
            folders = set()
        if not (is_named or folders):
            continue
        before, after = _read(old, name), _read(new, name)
        if before == after:
            continue
        found: set[str] = set()
        for module, text in texts.items():
            if (
                is_named and word in text and _names(module, parsed(module, _read(new, module)), name)
            ) or any(folder in text and folder in _path_ends(module, text) for folder in folders):
                found |= users[module]
        if found:
            yield ChangedFile(name, before, after, frozenset(found), is_loaded=False)


@functools.lru_cache(maxsize=1024)
def _path_ends(module: str, text: str) -> set[str]:
    """The last known part of each path that the module spells."""
    if not parsed(module, text.encode()):
        return set()
    mentions = mentions_in(Piece(Source(module, text.removeprefix("\ufeff")), "module"), "")
    paths = [*mentions.path_parts, *(path for one in mentions.texts for path in paths_in(one))]
    return {os.path.basename(path.rstrip("/*")) for path in paths}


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
        ignored = set(ignored_paths(root, os.environ))
        for folder, subfolders, names in os.walk(root):
            paths = {name: os.path.join(folder, name) for name in (*subfolders, *names)}
            subfolders[:] = [
                one for one in subfolders if paths[one] not in ignored and may_hold_dags(paths[one])
            ]
            for name in names:
                if paths[name] not in ignored and not name.endswith(".pyc"):
                    yield side.name_of(paths[name])


def _read(side: Side, name: str) -> bytes:
    path = os.path.normpath(os.path.join(side.anchor, name))
    try:
        return archives.read_bytes(path) if archives.isfile(path) else b""
    except OSError:
        return b""
