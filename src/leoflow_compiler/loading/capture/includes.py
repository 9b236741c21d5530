"""Reads the files that a DAG's templates include, import or extend."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterator

from leoflow_artifact.model import Task
from leoflow_artifact.values import Unencodable, walk
from leoflow_compiler.loading.capture.project_paths import ProjectPaths
from leoflow_compiler.loading.capture.templates import TemplateFolders
from leoflow_compiler.loading.outcome import TemplateFile
from leoflow_shim.symbolic.files import disk

_MAY_INCLUDE = re.compile(r"\{%[-+]?\s*(include|import|from|extends)\b")


def included_files(
    tasks: list[Task], folders: TemplateFolders, paths: ProjectPaths
) -> dict[str, TemplateFile | None]:
    files: dict[str, TemplateFile | None] = {}
    pending = list(dict.fromkeys(template_texts(tasks)))
    while pending:
        for name in _names_in(pending.pop()):
            if name is None or name in files:
                continue
            try:
                found = folders.find(name)
            except (Unencodable, UnicodeDecodeError):
                continue
            if found and not disk.secret_source(found[0]):
                files[name] = TemplateFile(paths.relative(found[0]), found[1])
                pending.append(found[1])
            elif not found and folders.complete:
                files[name] = None
    return files


def included_paths(texts: list[str], folders: TemplateFolders) -> list[str]:
    """Where a name is computed, any template in the folders may be meant."""
    paths: list[str] = []
    pending = list(texts)
    for text in pending:
        for name in _names_in(text):
            if name is None:
                return [*paths, *folders.all_templates()]
            with contextlib.suppress(Unencodable, UnicodeDecodeError):
                if (found := folders.find(name)) and found[0] not in paths:
                    paths.append(found[0])
                    pending.append(found[1])
    return paths


def template_texts(tasks: list[Task]) -> Iterator[str]:
    for task in tasks:
        for name, value in task.arguments():
            if name in task.templated_fields:
                yield from (part for part in walk(value) if type(part) is str and "{%" in part)


@functools.lru_cache(maxsize=1024)
def _names_in(text: str) -> list[str | None]:
    if not _MAY_INCLUDE.search(text):
        return []
    import jinja2.meta

    try:
        tree = jinja2.Environment(extensions=["jinja2.ext.do"]).parse(text)
    except (jinja2.TemplateSyntaxError, RecursionError, ValueError):
        return []
    return [name for name in jinja2.meta.find_referenced_templates(tree) if name != ""]
