"""The changes between two sides."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from leoflow_artifact.document import to_json
from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json
from leoflow_compiler.tools.diff.changes import Change, Diff, Problem, grouped
from leoflow_compiler.tools.diff.one_dag import Comparison
from leoflow_compiler.tools.diff.renames import renamed_dags
from leoflow_compiler.tools.diff.secrets import masked_change, secrets_of
from leoflow_compiler.tools.diff.sides import Side


def compare(old: Side, new: Side, notes: Sequence[str] = ()) -> Diff:
    gone, come = _only_in(old, new), _only_in(new, old)
    hidden = {one for one, dag in gone.items() if _fails_in(new, dag)}
    hidden |= {one for one, dag in come.items() if _fails_in(old, dag)}
    renames = renamed_dags(*({k: dag for k, dag in held.items() if k not in hidden} for held in (gone, come)))
    former = {now: was for was, now in renames.items()}
    # A DAG may have moved to a file that doesn't compile, or come from one.
    if new.failed:
        hidden |= gone.keys() - renames
    if old.gaps or old.failed_sources - new.failed_sources - {dag.source for dag in new.dags.values()}:
        hidden |= come.keys() - former
    changes: list[Change] = []
    pairs: dict[str, tuple[Dag | None, Dag | None]] = {}
    for dag_id in sorted((old.dags.keys() | new.dags.keys()) - renames.keys() - hidden):
        before, after = old.dags.get(former.get(dag_id, dag_id)), new.dags.get(dag_id)
        if before and after:
            was, now = old.code_of(before), new.code_of(after)
            comparison = Comparison(before, after, (was, now) if was and now else None)
            found, before = comparison.changes(), comparison.old
        elif after:
            found = [Change("dag-added", {dag_id: []}, new=_summary(after))]
        else:
            found = [Change("dag-removed", {dag_id: []}, old=_summary(old.dags[dag_id]))]
        if found:
            changes += found
            pairs[dag_id] = before, after
    known = _secrets(old, new, pairs)
    return Diff(
        [masked_change(change, known) for change in grouped(changes)],
        pairs,
        code_compared=old.origins is not None and new.origins is not None,
        not_compared=sorted(hidden),
        problems=[*_problems("old", old), *_problems("new", new)],
        notes=[*notes, *_notes("old", old), *_notes("new", new)],
    )


def narrowed(wide: Side, file: Side, whole_source: bool) -> list[str]:
    """Keep in `wide` only what answers to one file on the other side. Returns a note of what was left out."""
    sources = {dag.source for dag in file.dags.values()} | file.failed_sources
    if not whole_source and file.dags.keys() <= wide.dags.keys():
        sources = set()
    kept = {k: dag for k, dag in wide.dags.items() if k in file.dags or dag.source in sources}
    if len(wide.dags) in (1, len(kept)):
        return []
    left_out, wide.dags = len(wide.dags) - len(kept), kept
    return [f"One side is a single file, so the other side's other DAGs ({left_out}) were left out."]


def _secrets(old: Side, new: Side, pairs: Mapping[str, tuple[Dag | None, Dag | None]]) -> set[str]:
    dags = [dag for pair in pairs.values() for dag in pair if dag]
    modules: set[str] = set()
    for side in (old, new):
        for dag_id, (_, loaded) in (side.origins or {}).items():
            if dag_id in pairs or dag_id not in new.dags:
                modules.update(loaded)
    return secrets_of(dags, modules)


def _only_in(side: Side, other: Side) -> dict[str, Dag]:
    return {dag_id: dag for dag_id, dag in side.dags.items() if dag_id not in other.dags}


def _fails_in(side: Side, dag: Dag) -> bool:
    return dag.dag_id in side.failed_dags or dag.source in side.failed_sources


def _summary(dag: Dag) -> Json:
    return {
        "source": dag.source,
        "schedule": to_json(dag.schedule),
        "dependencies": list(dag.dependencies),
        "tasks": list(dag.tasks_by_id),
    }


def _problems(name: Literal["old", "new"], side: Side) -> Iterator[Problem]:
    for error in side.errors:
        yield Problem(name, error.rule, error.message, side.shown(error.file), error.line, error.column)


def _notes(name: str, side: Side) -> Iterator[str]:
    yield from (f"On the {name} side, {gap}." for gap in side.gaps)
    if any(dag.migrated_from for dag in side.dags.values()):
        yield f"The {name} side is in format 2.0, so its fingerprints and packages are unknown."
    for path in sorted(side.files.broken):
        yield f"On the {name} side, {side.shown(path)} can't be parsed, so its code wasn't compared."
