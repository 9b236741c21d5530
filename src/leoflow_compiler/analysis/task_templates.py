"""The one view of a task's templates, with all that they include, import or extend."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact.model import Task
from leoflow_compiler.analysis.default_templates import default_templates
from leoflow_compiler.analysis.jinja import Reading, read_template
from leoflow_compiler.analysis.jinja_uses import Inclusion, Lookup, Setting
from leoflow_compiler.analysis.returned import UNKNOWN, function_given_as, returned_by
from leoflow_compiler.analysis.templated import has_usual_jinja, rendered_texts
from leoflow_compiler.core.diagnostics import Note, Span
from leoflow_compiler.loading.outcome import BuiltDag

# These render what their function returns.
_RENDER_THEIR_RESULT = ("task.bash", "task.sql")


class TemplateText(NamedTuple):
    """An argument's own text, or a file."""

    text: str
    # For a file, its path from the project root.
    path: str | None = None
    # For an included file, where the statement that includes it stands.
    setting: Setting = Setting()

    @property
    def reading(self) -> Reading:
        return read_template(self.text)

    def notes(self, line: int, root: str) -> list[Note]:
        """Points at a line of it, if it is a file."""
        if self.path is None:
            return []
        file = os.path.normpath(os.path.join(root, self.path))
        return [Note("on this line", Span(file, line, 1, line, 1))]


class TaskTemplate(NamedTuple):
    """One text that Airflow renders for a task."""

    argument: str
    # Where the DAG's source gives it.
    span: Span
    # The text itself, then each file that it leads to, once.
    texts: tuple[TemplateText, ...]
    # The statements that name a file which doesn't exist.
    missing: tuple[tuple[TemplateText, Inclusion], ...] = ()
    # False if it may lead to more: a name is computed, a file can't be read, or the syntax is changed.
    complete: bool = True

    def lookups(self) -> Iterator[tuple[TemplateText, Lookup]]:
        """What rendering takes from the context. Unused macros and replaced blocks are left out."""
        bound: set[str] = set()
        mentioned: set[str] = set()
        for text in self.texts:
            bound |= text.reading.bound
            for lookup in text.reading.lookups:
                mentioned.update(lookup.path)
        replaced: set[str] = set()
        for text in self.texts:
            for lookup in text.reading.lookups:
                conditions, macro, block, _ = lookup.setting
                if lookup.path[0] in bound or block in replaced or (macro and macro not in mentioned):
                    continue
                setting = lookup.setting._replace(conditions=conditions | text.setting.conditions)
                yield text, lookup._replace(setting=setting)
            replaced |= text.reading.blocks


def templates_of(built: BuiltDag, task: Task) -> Iterator[TaskTemplate]:
    """A text without a brace is left out, since it holds no Jinja."""
    origin = built.tasks[task.task_id]
    for template in rendered_texts(task, holding="{"):
        first = TemplateText(template.text, template.path)
        yield _followed(template.argument, origin.span_of(template.argument), first, built)
    for name, text, span in default_templates(task, origin.code):
        yield _followed(name, span, TemplateText(text), built)
    if task.decorator in _RENDER_THEIR_RESULT:
        function = function_given_as("python_callable", origin.code)
        for returned in returned_by(function, origin.code) if function else ():
            if "{" in returned.text and not _has_computed_jinja(returned.text):
                first = TemplateText(returned.text.replace(UNKNOWN, "_"))
                yield _followed("python_callable", returned.span, first, built)


def texts_holding(built: BuiltDag, task: Task, part: str) -> Iterator[tuple[Span, TemplateText]]:
    """Among all that the task renders, with Jinja or without. Each comes with its argument's place."""
    for plain in rendered_texts(task, holding=part):
        if "{" not in plain.text:
            yield built.tasks[task.task_id].span_of(plain.argument), TemplateText(plain.text, plain.path)
    for template in templates_of(built, task):
        for text in template.texts:
            if part in text.text:
                yield template.span, text


def context_lookups(built: BuiltDag, task: Task) -> Iterator[tuple[TaskTemplate, TemplateText, Lookup]]:
    """Those of all the task's templates; none if the DAG changes Jinja's syntax."""
    if not has_usual_jinja(built.dag):
        return
    for template in templates_of(built, task):
        for text, lookup in template.lookups():
            yield template, text, lookup


def _has_computed_jinja(text: str) -> bool:
    for before in text.split(UNKNOWN)[:-1]:
        if before.rfind("{") > before.rfind("}") or "{%" in text:
            return True
    return False


def _followed(argument: str, span: Span, first: TemplateText, built: BuiltDag) -> TaskTemplate:
    if not has_usual_jinja(built.dag):
        return TaskTemplate(argument, span, (first,), complete=False)
    if "{%" not in first.text:
        return TaskTemplate(argument, span, (first,))
    texts, missing, complete = [first], [], True
    seen = {first.path}
    for text in texts:
        for inclusion in text.reading.inclusions:
            if not inclusion.names or not all(name in built.template_files for name in inclusion.names):
                complete = False
                continue
            file = next(filter(None, map(built.template_files.get, inclusion.names)), None)
            if file is None and not inclusion.optional:
                missing.append((text, inclusion))
            elif file and file.path not in seen:
                seen.add(file.path)
                conditions = text.setting.conditions | inclusion.setting.conditions
                texts.append(TemplateText(file.text, file.path, Setting(conditions)))
    return TaskTemplate(argument, span, tuple(texts), tuple(missing), complete)
