"""Finds the template files that a project's code names, and rewrites those that tasks render."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from leoflow_compiler.analysis.jinja import read_template
from leoflow_compiler.analysis.unreached import in_template
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.tools.fix.templates import RELIED_ON, binds_a_name, with_new_names
from leoflow_compiler.tools.fix.tree import Tree

_FILE_NAME = re.compile(r"[\w.-]*\.\w+$")
# Airflow's operators take files with these endings for templates.
_ENDINGS = (".sql", ".hql", ".sh", ".bash", ".json", ".yaml", ".yml", ".html", ".pig", ".j2", ".jinja")
_OWN_RENDERING = ("user_defined_macros", "jinja_environment_kwargs")


def named_in(trees: Iterable[Tree], files: Iterable[str]) -> dict[str, str]:
    """The texts of those that a string names, with what they include. `f"{name}.sql"` names every one."""
    candidates = [path for path in files if path.endswith(_ENDINGS)]
    names = [string for tree in trees for string in tree.strings if string.endswith(_ENDINGS)]
    texts: dict[str, str] = {}
    while names:
        endings = tuple({match[0] for name in names if (match := _FILE_NAME.search(name[-255:]))})
        names = []
        for path in candidates:
            if path not in texts and path.endswith(endings):
                texts[path] = _text_of(path)
                for inclusion in read_template(texts[path]).inclusions if "{%" in texts[path] else ():
                    names += inclusion.names
    return texts


def rendered(findings: Iterable[Diagnostic], files: Collection[str]) -> dict[str, str]:
    """The texts of those in which the rules found a leftover."""
    paths = {os.path.realpath(note.span.file) for found in findings for note in found.notes}
    return {path: _text_of(path) for path in paths if path in files and not path.endswith(".py")}


def rewritten(texts: Mapping[str, str], others: Iterable[str], trees: Collection[Tree]) -> dict[str, str]:
    """`others` are the templates that may include these, and so give a name another meaning."""
    if not texts or _may_render_otherwise(trees):
        return {}
    for text in (*others, *texts.values(), *(string for tree in trees for string in tree.strings)):
        if binds_a_name(text) and read_template(text).inclusions:
            return {}
    new = {}
    for path, text in texts.items():
        changed = with_new_names(text)
        if changed != text and not read_template(changed).error:
            new[path] = changed
    return new


def is_settled(found: Diagnostic, new: Mapping[str, str]) -> bool:
    """Compiling read the file's old text, so this may be about a name that is gone."""
    for note in found.notes:
        path = os.path.realpath(note.span.file)
        if path in new and _is_old_name(found):
            return all(one.message != found.message for one, _ in in_template(new[path], Span(path)))
    return False


def _is_old_name(found: Diagnostic) -> bool:
    return any(one.kind in ("old-context-key", "old-attribute", "old-variable") for one in found.subjects)


def _may_render_otherwise(trees: Collection[Tree]) -> bool:
    """Whether the project may give a file its own values under these names."""
    renders = any(tree.attributes["render"] or not tree.supplied.isdisjoint(_OWN_RENDERING) for tree in trees)
    return renders and any(not RELIED_ON.isdisjoint(tree.supplied) for tree in trees)


def _text_of(path: str) -> str:
    """Empty for a file that Airflow couldn't read either."""
    with contextlib.suppress(OSError, UnicodeError):
        if os.path.isfile(path):
            return Path(path).read_bytes().decode()
    return ""
