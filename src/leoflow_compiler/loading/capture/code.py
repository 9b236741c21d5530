"""Adds to a DAG and its tasks the code, values and files that each reaches, and their fingerprints."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from leoflow_artifact.model import Task
from leoflow_artifact.values import Unencodable, payloads
from leoflow_compiler.loading.capture.arguments import given_arguments, is_own_class
from leoflow_compiler.loading.capture.includes import included_paths, template_texts
from leoflow_compiler.loading.capture.templates import TemplateFolders
from leoflow_compiler.loading.code.file_names import may_name_file
from leoflow_compiler.loading.code.looked_up import Given
from leoflow_compiler.loading.code.mentions import is_script, names_something, without_comments
from leoflow_compiler.loading.code.tracer import Tracer
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin
from leoflow_shim.api.dag import DAG, OPTIONS
from leoflow_shim.api.keeping import parts_of
from leoflow_shim.api.mapping import MappedOperator
from leoflow_shim.core.session import session

# In the place of an argument's name: what the loaded modules set for the whole process.
PROCESS_SETTINGS = "top level"
_ONLY_FOR_PEOPLE = ("doc", "task_id", "task_display_name", "owner")
_PLAIN_DATA = frozenset({str, int, float, bool, type(None), list, tuple, dict})


def with_code(built: BuiltDag, dag: DAG, tracer: Tracer) -> BuiltDag:
    folders = TemplateFolders(session.file, dag.template_searchpath)
    origins, tasks = {}, []
    for model in built.dag.tasks:
        origin = _traced(dag.task_dict[model.task_id], model, built.tasks[model.task_id], folders, tracer)
        origins[model.task_id] = origin
        tasks.append(replace(model, fingerprint=origin.code.fingerprint))
    handed = list(_handed_to_dag(dag))
    by_argument = {name: tracer.reach([(name, value)]) for name, value in handed}
    # `fix` compares no fingerprints, and rules don't judge the settings.
    if not session.is_migrating:
        by_argument[PROCESS_SETTINGS] = tracer.reach_of_settings()
    by_argument = {name: reach for name, reach in sorted(by_argument.items()) if reach.fingerprint}
    fingerprints = {name: str(reach.fingerprint) for name, reach in by_argument.items()}
    return replace(
        built,
        dag=replace(built.dag, tasks=tuple(tasks), fingerprints=fingerprints),
        tasks=origins,
        code=tracer.reach(handed),
        code_by_argument=by_argument,
    )


def _traced(
    task: Any, model: Task, origin: TaskOrigin, folders: TemplateFolders, tracer: Tracer
) -> TaskOrigin:
    handed = list(_handed_to_task(task))
    texts = list(template_texts([model]))
    files, attributes = [], []
    if not isinstance(task, MappedOperator) and is_own_class(type(task)):
        attributes = _computed_attributes(task, handed, tracer)
        for text in _rendered_strings(task):
            texts.append(text)
            with contextlib.suppress(Unencodable, UnicodeDecodeError):
                if text.endswith(origin.template_ext or _extensions(task)) and (found := folders.find(text)):
                    files.append(os.path.normpath(found[0]))
                    texts.append(found[1])
    files += included_paths(texts, folders)
    excerpts: list[tuple[str, str, str]] = []
    if "cosmos" in session.module_names:
        from leoflow_compiler.loading.dbt.tasks import excerpts_for

        excerpts = list(excerpts_for(task))
    function = tracer.piece_of(dict(handed).get("python_callable"))
    if session.is_migrating:
        # What a task may look up enters only its fingerprint.
        given = Given(with_files=False)
        handed = list(_leading_on(handed))
    else:
        # Cosmos hands every task the whole dbt project, and the excerpts are the part that this one runs.
        given = _given(model, handed, tracer)._replace(with_files=not excerpts)
    code = tracer.reach(handed, files, attributes, excerpts, given)
    return replace(origin, code=code, function=function)


def _leading_on(handed: list[tuple[str, object]]) -> Iterator[tuple[str, object]]:
    """Of plain data, only a file's name can lead to code. A table's schema has thousands of other strings."""
    for name, value in handed:
        parts = list(parts_of(value))
        if not _PLAIN_DATA.issuperset(map(type, parts)):
            yield name, value
        elif names := [part for part in parts if type(part) is str and may_name_file(part)]:
            yield name, names


def _given(model: Task, handed: list[tuple[str, object]], tracer: Tracer) -> Given:
    texts, inlined = [], []
    for name, value in sorted(handed, key=lambda pair: pair[0]):
        if not name.startswith("doc_") and name not in _ONLY_FOR_PEOPLE:
            texts += tracer.texts_in(value)
    for file in payloads([value for _, value in model.arguments()], "$file"):
        inlined.append(file["path"])
        if is_script(file["path"], file["text"]) or "macros." in file["text"]:
            texts.append(without_comments(file["text"]))
    return Given(tuple(filter(names_something, texts)), tuple(inlined))


def _extensions(task: Any) -> tuple[str, ...]:
    return tuple(part for part in parts_of([task.template_ext]) if type(part) is str)


def _rendered_strings(task: Any) -> list[str]:
    fields = [name for name in parts_of([task.template_fields]) if type(name) is str]
    held = [vars(task).get(name, getattr(type(task), name, None)) for name in fields]
    return sorted({part for part in parts_of(held) if type(part) is str})


def _computed_attributes(
    task: Any, handed: list[tuple[str, object]], tracer: Tracer
) -> list[tuple[str, object]]:
    """What the author's constructor stored, such as the text of a file that it read."""
    names = set()
    for piece in tracer.reach([("operator_class", type(task))]).pieces:
        for node in piece.walk():
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                names.add(node.attr)
    given = dict(handed)
    held = vars(task)
    return [(name, held[name]) for name in sorted(names & held.keys()) if held[name] is not given.get(name)]


def _handed_to_task(task: Any) -> Iterator[tuple[str, object]]:
    kind = task.operator_class if isinstance(task, MappedOperator) else type(task)
    for ancestor in kind.__mro__:
        yield "operator_class", ancestor
    yield from given_arguments(task, kind).items()
    yield from task._leo.assigned.items()
    if task._leo.expansion:
        yield "expand", task._leo.expansion.over
    for group in task.iter_mapped_task_groups():
        yield "expand", group._leo_expansion.over


def _handed_to_dag(dag: DAG) -> Iterator[tuple[str, object]]:
    yield "schedule", dag.timetable
    yield "params", dag.params
    for name in OPTIONS:
        # Each task holds the default arguments that apply to it.
        if name != "default_args":
            yield name, getattr(dag, name)
