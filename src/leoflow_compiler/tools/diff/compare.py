"""The changes between two sides."""

from __future__ import annotations

import datetime as dt
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Literal

from leoflow_artifact.model import Dag
from leoflow_compiler.tools.diff.causes import identity
from leoflow_compiler.tools.diff.changes import Change, DagPair, Diff, Problem, grouped
from leoflow_compiler.tools.diff.consequences import consequences_of
from leoflow_compiler.tools.diff.fingerprints import NO_RECIPES, new_code
from leoflow_compiler.tools.diff.one_dag import Comparison, summary_of
from leoflow_compiler.tools.diff.renames import renamed_dags
from leoflow_compiler.tools.diff.secrets import masked_change, secrets_of
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.diff.untraced import source_edits


def compare(old: Side, new: Side, notes: Sequence[str] = (), now: dt.datetime | None = None) -> Diff:
    """`now` is when the next runs are counted from; by default, the present."""
    gone, come = _only_in(old, new), _only_in(new, old)
    hidden = {one for one, dag in gone.items() if _fails_in(new, dag)}
    hidden |= {one for one, dag in come.items() if _fails_in(old, dag)}
    renames = renamed_dags(*({k: dag for k, dag in held.items() if k not in hidden} for held in (gone, come)))
    former = {new_id: old_id for old_id, new_id in renames.items()}
    # A DAG may have moved to a file that doesn't compile, or come from one.
    if new.failed:
        hidden |= gone.keys() - renames
    if old.gaps or old.failed_sources - new.failed_sources - {dag.source for dag in new.dags.values()}:
        hidden |= come.keys() - former
    changes: list[Change] = []
    pairs: dict[str, DagPair] = {}
    old_code = _all_code(old)
    for dag_id in sorted((old.dags.keys() | new.dags.keys()) - renames.keys() - hidden):
        before, after = old.dags.get(former.get(dag_id, dag_id)), new.dags.get(dag_id)
        has_sources = bool(before and before.dag_id in old.recipes and dag_id in new.recipes)
        if before and after:
            recipes = NO_RECIPES, NO_RECIPES
            if has_sources:
                recipes = old.recipes[before.dag_id], new.recipes[dag_id]
            comparison = Comparison(before, after, recipes)
            found, before = comparison.changes(), comparison.old
        elif after:
            found = [Change("dag-added", {dag_id: []}, new=summary_of(after))]
        else:
            found = [Change("dag-removed", {dag_id: []}, old=summary_of(old.dags[dag_id]))]
        if after:
            found += new_code(before, after, new.recipes.get(dag_id, NO_RECIPES), old_code)
        if found:
            changes += found
            pairs[dag_id] = before, after
    changes = grouped(changes)
    known = _secrets(old, new, pairs)
    every_dag = [*old.dags.values(), *new.dags.values()]
    return Diff(
        [masked_change(change, known) for change in changes],
        pairs,
        code_compared=old.origins is not None and new.origins is not None,
        not_compared=sorted(hidden),
        secrets=frozenset(known),
        problems=[*_problems("old", old), *_problems("new", new)],
        notes=[*notes, *_notes("old", old), *_notes("new", new)],
        edits=list(source_edits(old, new, changes, pairs, hidden)),
        consequences=consequences_of(changes, pairs, every_dag, now or dt.datetime.now(dt.UTC)),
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
    kept_files = {name for name, load in wide.loads.items() if not load.dag_ids.isdisjoint(kept)}
    wide.loads = {name: wide.loads[name] for name in kept_files}
    return [f"One side is a single file, so the other side's other DAGs ({left_out}) were left out."]


def _secrets(old: Side, new: Side, pairs: Mapping[str, DagPair]) -> set[str]:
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


def _all_code(side: Side) -> set[Hashable]:
    return {identity(one) for recipes in side.recipes.values() for one in recipes.ingredients()}


def _problems(name: Literal["old", "new"], side: Side) -> Iterator[Problem]:
    for error in side.errors:
        yield Problem(name, error.rule, error.message, side.shown(error.file), error.line, error.column)


def _notes(name: str, side: Side) -> Iterator[str]:
    yield from (f"On the {name} side, {gap}." for gap in side.gaps)
    if any(dag.migrated_from for dag in side.dags.values()):
        yield f"The {name} side is in format 2.0, so its fingerprints and packages are unknown."
