"""Which edits to the source the changes account for. This is what makes "No changes." a proof."""

from __future__ import annotations

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from leoflow_artifact.document import to_json
from leoflow_artifact.values import Json, payloads, walk
from leoflow_compiler.tools.diff.changed_files import ChangedFile, changed_files
from leoflow_compiler.tools.diff.changes import ABSENT, Change, DagPair, SourceEdit
from leoflow_compiler.tools.diff.lines import edits_between
from leoflow_compiler.tools.diff.probes import NEW, OLD, Probes, probes_of
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.diff.statements import Statement, hold_the_same_data, statements_of, words_in
from leoflow_compiler.tools.diff.trials import Trials
from leoflow_compiler.tools.diff.wording import lines_of

_SIMPLE_ESCAPE = re.compile(r"\\[nrt]")
# Stands for an edit as a whole, beside its words.
_THE_EDIT = ""


def source_edits(
    old: Side, new: Side, changes: Sequence[Change], pairs: Mapping[str, DagPair], hidden: Collection[str]
) -> Iterator[SourceEdit]:
    """`hidden` are the DAGs that are reported as not compared."""
    if not old.anchor or not new.anchor or old.anchor == new.anchor:
        return
    with contextlib.ExitStack() as stack:
        accounts = _Accounts(old, new, changes, pairs, Trials(old, new, stack))
        for file in changed_files(old, new):
            loads = [side.loads[one] for side in (old, new) for one in file.users if one in side.loads]
            dag_ids = {dag_id for load in loads for dag_id in load.dag_ids}
            if not (
                hold_the_same_data(file.name, file.old, file.new) or (dag_ids and dag_ids <= set(hidden))
            ):
                yield from accounts.edits_in(file, dag_ids)


class _Accounts:
    """An edit is accounted for if the changes hold its literals, and each part of it has an effect."""

    def __init__(
        self, old: Side, new: Side, changes: Sequence[Change], pairs: Mapping[str, DagPair], trials: Trials
    ) -> None:
        self._old, self._new, self._trials = old, new, trials
        # A change that many DAGs share is read once.
        self._shown = {dag_id: [_Shown(_lone_tasks(pair))] for dag_id, pair in pairs.items()}
        for change in changes:
            shown = _Shown(_values_of(change))
            if change.kind == "code-changed" and not change.field[1]:
                shown.whole_files.add(f"/{change.field[0]}")
            for dag_id in change.dags:
                if dag_id in pairs:
                    self._shown[dag_id].append(shown)
        self._whole_files = tuple({path for one in self._shown_in(pairs) for path in one.whole_files})

    def _shown_in(self, dag_ids: Iterable[str]) -> set[_Shown]:
        return {shown for dag_id in dag_ids for shown in self._shown[dag_id]}

    def edits_in(self, file: ChangedFile, dag_ids: set[str]) -> Iterator[SourceEdit]:
        old, new = self._old, self._new
        changed = sorted(dag_id for dag_id in dag_ids if dag_id in self._shown)
        words: set[str] = set().union(*(shown.words for shown in self._shown_in(changed)))
        is_shown = f"/{file.name}".endswith(self._whole_files)
        is_shown |= bool(changed) and file.is_loaded and not (file.old and file.new)
        users = sorted(dag_id for dag_id in dag_ids if dag_id in new.dags or dag_id in new.failed_dags)
        traced = old.traced_in(file.name, changed), new.traced_in(file.name, changed)
        probes = Probes([], []) if is_shown else probes_of(file.name, file.old, file.new)
        by_place = defaultdict(list)
        for index, probe in enumerate(probes.parts):
            by_place[probe.side, probe.line].append(index)
        dag_files = self._files_of(set(changed), file.users)
        for number, (line, gone, come) in enumerate(_edits_of(file, traced)):
            unexplained = set() if is_shown else _differences(gone, come) - words
            if not (is_shown or changed):
                unexplained.add(_THE_EDIT)
            for place in sorted({(OLD, one.line) for one in gone} | {(NEW, one.line) for one in come}):
                for index in by_place[place]:
                    if not self._trials.has_effect(file.name, probes.parts[index], probes, dag_files):
                        unexplained.add(f"part {index}")
            hashes = frozenset(map(hash, unexplained))
            yield SourceEdit(new.shown_name(file.name), number, line, users, hashes)

    def _files_of(self, dag_ids: set[str], dag_files: frozenset[str]) -> list[str]:
        found = set()
        for side in (self._old, self._new):
            found |= {one for one in dag_files if one in side.loads and side.loads[one].dag_ids & dag_ids}
        return sorted(found)


class _Shown:
    """The words and the files that a part of the report holds."""

    def __init__(self, values: list[Json]) -> None:
        self.whole_files = {f"/{file['path']}" for file in payloads(values, "$file")}
        self.words: set[str] = set()
        for part in walk(values):
            for leaf in part if isinstance(part, dict) else [part]:
                if isinstance(leaf, str | int | float):
                    self.words.update(words_in(str(leaf)), words_in(_SIMPLE_ESCAPE.sub(" ", str(leaf))))


def _values_of(change: Change) -> list[Json]:
    held = [value for value in (change.old, change.new) if value is not ABSENT]
    # Durations are written in the author's units there.
    lines = [] if change.texts() else lines_of(change)
    return [list(change.field), list(change.dags), *held, *lines]


def _lone_tasks(pair: DagPair) -> list[Json]:
    """Those that only one side has."""
    tasks = []
    for dag, other in (pair, pair[::-1]):
        for task in dag.tasks if dag else ():
            if other is None or task.task_id not in other.tasks_by_id:
                tasks.append(to_json(task))
    return tasks


def _edits_of(
    file: ChangedFile, traced: tuple[set[str], set[str]]
) -> Iterator[tuple[int, list[Statement], list[Statement]]]:
    """Each edit's line, and its old and new statements less those that are traced."""
    before, after = statements_of(file.name, file.old), statements_of(file.name, file.new)
    for edit in edits_between([one.key for one in before], [one.key for one in after]):
        gone = [before[n] for n in edit.old if not _is_traced(before[n], traced[0])]
        come = [after[n] for n in edit.new if not _is_traced(after[n], traced[1])]
        nearest = come or after[edit.new.start : edit.new.start + 1] or after[-1:]
        yield nearest[0].line if nearest else 1, gone, come


def _is_traced(statement: Statement, traced: set[str]) -> bool:
    """Any edit to code that a task reaches is reported as a change."""
    return "<module>" in traced or not traced.isdisjoint(statement.owners)


def _differences(gone: list[Statement], come: list[Statement]) -> set[str]:
    """The words that came or went."""
    before = Counter(word for statement in gone for word in statement.words)
    after = Counter(word for statement in come for word in statement.words)
    return {*(before - after), *(after - before)}
