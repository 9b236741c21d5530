"""The changes behind a DAG's fingerprints. One that moved always shows, with its causes if they are known."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Mapping

from leoflow_artifact.model import Dag
from leoflow_compiler.analysis.ingredients import Ingredient, Recipe, Recipes
from leoflow_compiler.tools.diff.causes import Cause, causes_of, new_to_the_project
from leoflow_compiler.tools.diff.changes import ABSENT, Absent, Change

NO_RECIPES = Recipes({}, {})


def moved_fingerprints(
    old: Dag, new: Dag, recipes: tuple[Recipes, Recipes], renames: Mapping[str, str]
) -> Iterator[Change]:
    if old.migrated_from or new.migrated_from:
        return
    before, after = recipes
    for name in sorted({*old.fingerprints, *new.fingerprints}):
        was, now = old.fingerprints.get(name, ABSENT), new.fingerprints.get(name, ABSENT)
        if was != now:
            bare = Change("dag-changed", {new.dag_id: []}, ("fingerprints", name), was, now)
            causes = causes_of(before.by_argument.get(name, Recipe()), after.by_argument.get(name, Recipe()))
            yield from _explained(bare, causes)
    known: dict[tuple[int, int], list[Cause]] = {}
    nothing = Recipe()
    for task in old.tasks:
        successor = new.tasks_by_id.get(renames.get(task.task_id, task.task_id))
        if successor and successor.fingerprint != task.fingerprint:
            pair = before.by_task.get(task.task_id, nothing), after.by_task.get(successor.task_id, nothing)
            key = id(pair[0]), id(pair[1])
            if key not in known:
                known[key] = causes_of(*pair)
            where = {new.dag_id: [successor.task_id]}
            bare = Change("task-changed", where, ("fingerprint",), task.fingerprint, successor.fingerprint)
            yield from _explained(bare, known[key])


def new_code(old: Dag | None, new: Dag, recipes: Recipes, known: Container[Hashable]) -> Iterator[Change]:
    """What new tasks, or a new DAG's callbacks, bring into the project. `old` has the new side's ids."""
    for recipe in () if old else recipes.by_argument.values():
        for cause in new_to_the_project(recipe, known):
            yield _change({new.dag_id: []}, cause)
    for task_id, recipe in recipes.by_task.items():
        if old is None or task_id not in old.tasks_by_id:
            for cause in new_to_the_project(recipe, known):
                yield _change({new.dag_id: [task_id]}, cause)


def _explained(bare: Change, causes: list[Cause]) -> list[Change]:
    where = {dag_id: list(ids) for dag_id, ids in bare.dags.items()}
    return [_change(where, cause) for cause in causes] or [bare]


def _change(where: Mapping[str, list[str]], cause: Cause) -> Change:
    old, new = cause
    subject = new or old
    assert subject
    old_name = None
    if old and new and (old.name or old.file) != (new.name or new.file):
        old_name = old.name or old.file
    field = subject.file, subject.name
    return Change("code-changed", where, field, _text(old), _text(new), old_name=old_name)


def _text(ingredient: Ingredient | None) -> str | Absent:
    if ingredient is None:
        return ABSENT
    return f"(not shown; its digest is {ingredient.digest})" if ingredient.text is None else ingredient.text
