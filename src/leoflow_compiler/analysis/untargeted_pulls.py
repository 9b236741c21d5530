"""Calls of `xcom_pull` that name no task. Airflow 2 looks in every task of the run, and 3 in the caller."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from leoflow_artifact.model import Task
from leoflow_compiler.analysis.ancestry import Ancestry
from leoflow_compiler.analysis.context_use import main_use, uses_in
from leoflow_compiler.analysis.leftovers import Leftover
from leoflow_compiler.analysis.pulls import PULL_PARAMETERS, literal_arguments
from leoflow_compiler.analysis.pushes import Push, pushes_in
from leoflow_compiler.analysis.task_templates import templates_of
from leoflow_compiler.analysis.templated import has_usual_jinja
from leoflow_compiler.core.diagnostics import Span, Subject

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag

_RESULT = "return_value"
_HELP = "add `task_ids=`, with the task that pushes it"
_MESSAGE = "in Airflow 3 `xcom_pull` without `task_ids` looks only in the task that calls it"


class _Reader(NamedTuple):
    # None for a callback of the DAG.
    task: Task | None
    # None if it is computed.
    key: str | None
    # It runs before the task has a result: it is no callback.
    is_early: bool = True


def untargeted_pulls(built: BuiltDag) -> list[Leftover]:
    """Subjects are `untargeted-pull`. The node is the call."""
    readers: dict[Leftover, list[_Reader]] = defaultdict(list)
    for place, reader in (*_in_code(built), *_in_templates(built)):
        readers[place].append(reader)
    if not readers:
        return []
    found, pushing = [], _Sources(built)
    for place, group in readers.items():
        if any(_may_read_its_own(built, reader, place) for reader in group):
            continue
        sources = {pushing.only_one_for(reader) for reader in group}
        source = sources.pop() if len(sources) == 1 else None
        help = f'add `task_ids="{source}"`' if source else _HELP
        found.append(place._replace(help=help, source_task=source))
    return found


def pull_at(span: Span) -> Leftover:
    return Leftover(Subject("untargeted-pull", "xcom_pull"), _MESSAGE, _HELP, span)


def _in_code(built: BuiltDag) -> Iterator[tuple[Leftover, _Reader]]:
    for task, use in uses_in(built):
        for member in use.members_of("ti"):
            call = member.call if member.name == "xcom_pull" else None
            given = literal_arguments(call, PULL_PARAMETERS) if call else None
            # `task_id=` is a mistake of its own.
            if call is None or given is None or given.get("task_ids") is not None or "task_id" in given:
                continue
            written = given.get("key", _RESULT)
            key = written if isinstance(written, str) else None
            is_early = task is not None and member in main_use(built, task).members
            place = pull_at(member.piece.source.span_of(call))._replace(piece=member.piece, node=call)
            yield place, _Reader(task, key, is_early and not given.get("include_prior_dates"))


def _in_templates(built: BuiltDag) -> Iterator[tuple[Leftover, _Reader]]:
    for task in built.dag.tasks if has_usual_jinja(built.dag) else ():
        for template in templates_of(built, task):
            for text in template.texts:
                for key, line in text.reading.untargeted_pulls if "xcom_pull" in text.text else ():
                    yield pull_at(template.span)._replace(text=text, line=line), _Reader(task, key)


def _may_read_its_own(built: BuiltDag, reader: _Reader, place: Leftover) -> bool:
    task = reader.task
    # Templates are rendered before the task has pushed anything.
    if task is None or place.text:
        return False
    if not reader.is_early and (reader.key in (_RESULT, None) or _pushes_unseen(task)):
        return True
    for push in pushes_in(built.tasks[task.task_id].code):
        may_match = reader.key is None or push.key in (reader.key, None)
        if may_match and not (reader.is_early and task.mode is None and _comes_after(push, place)):
            return True
    return False


def _pushes_unseen(task: Task) -> bool:
    return task.type not in ("python", "bash") or bool(task.args.get("multiple_outputs"))


def _comes_after(push: Push, pull: Leftover) -> bool:
    if push.piece != pull.piece or (push.call.end_lineno or 0) < pull.span.line:
        return False
    around = push.piece.source.outline.ancestors(push.call)
    for parent, _ in around:
        if parent is push.piece.node:
            return True
        if isinstance(parent, ast.For | ast.While | ast.FunctionDef):
            return False
    return False


class _Sources:
    """Which tasks push which keys."""

    def __init__(self, built: BuiltDag) -> None:
        self._pushers: dict[str | None, set[str]] = defaultdict(set)
        for task_id, origin in built.tasks.items():
            for push in pushes_in(origin.code):
                self._pushers[push.key].add(task_id)
        # One of them may be the reader itself. With more, no key has a sole source.
        few = [ids for ids in self._pushers.values() if len(ids) <= 2]
        self._ancestry = Ancestry(built.dag, (task_id for ids in few for task_id in ids))

    def only_one_for(self, reader: _Reader) -> str | None:
        """The task upstream that pushes the key, if the code shows that no other does."""
        if reader.task is None or reader.key in (None, _RESULT):
            return None
        if len(self._pushers[reader.key]) > 2 or len(self._pushers[None]) > 1:
            return None
        own = {reader.task.task_id}
        pushers = self._pushers[reader.key] - own
        if len(pushers) != 1 or self._pushers[None] - own:
            return None
        (source,) = pushers
        return source if self._ancestry.is_upstream(source, reader.task.task_id) else None
