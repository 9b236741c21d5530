"""Why a fingerprint moved: the code, values and files that differ."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable
from typing import NamedTuple

from leoflow_compiler.analysis.ingredients import Ingredient, Recipe

# A library's module or class, or an object such as a logger. The code that uses it says as much.
_ONLY_A_NAME = re.compile(r"\S+ = (<.*>|(?!True$|False$|None$)[A-Za-z_][\w.]*)")
_MOST_NEW_FILES = 20


class Cause(NamedTuple):
    """One side is None for what came or went."""

    old: Ingredient | None
    new: Ingredient | None


def causes_of(old: Recipe, new: Recipe) -> list[Cause]:
    # What only moved to another file is no cause.
    before, after = set(map(identity, old.ingredients)), set(map(identity, new.ingredients))
    gone = dict.fromkeys(one for one in old.ingredients if identity(one) not in after)
    come = dict.fromkeys(one for one in new.ingredients if identity(one) not in before)
    arguments = {ingredient: argument for argument, ingredient in (*old.entries, *new.entries)}
    causes = _paired(gone, come, lambda one: (one.kind, one.file, one.name))
    causes += _paired(gone, come, lambda one: (one.kind, one.name) if one.name else None)
    # The artifact shows the new name of a function that Airflow is handed.
    causes += [one for one in _paired(gone, come, _content) if one.new not in arguments]
    causes += _paired(gone, come, lambda one: (one.kind, arguments[one]) if one in arguments else None)
    loose = [*(Cause(one, None) for one in gone), *(Cause(None, one) for one in come)]
    telling = [cause for cause in loose if not any(map(_is_only_a_name, filter(None, cause)))]
    return causes + telling or loose


def new_to_the_project(recipe: Recipe, known: Container[Hashable]) -> list[Cause]:
    """For a new task, which may well use much that was there already."""
    fresh = [one for one in recipe.ingredients if identity(one) not in known]
    # These are a folder, such as a dbt project. Those of its files that changed are named as untraced.
    if sum(one.kind == "file" for one in fresh) > _MOST_NEW_FILES:
        fresh = [one for one in fresh if one.kind != "file"]
    return [Cause(None, one) for one in fresh if not _is_only_a_name(one)]


def identity(ingredient: Ingredient) -> Hashable:
    return ingredient.kind, ingredient.name or ingredient.file, ingredient.digest


def _content(ingredient: Ingredient) -> Hashable | None:
    """Two constants are too easily equal by chance for that to mean a rename."""
    return None if ingredient.kind == "value" else (ingredient.kind, ingredient.digest)


def _is_only_a_name(ingredient: Ingredient) -> bool:
    return ingredient.kind == "value" and bool(_ONLY_A_NAME.fullmatch(ingredient.text or ""))


def _paired(
    gone: dict[Ingredient, None], come: dict[Ingredient, None], key: Callable[[Ingredient], Hashable | None]
) -> list[Cause]:
    """Takes out those that have the same key, in their order."""
    waiting = defaultdict(list)
    for old in reversed(gone):
        waiting[key(old)].append(old)
    waiting.pop(None, None)
    causes = []
    for new in list(come):
        if candidates := waiting.get(key(new)):
            causes.append(Cause(old := candidates.pop(), new))
            del gone[old], come[new]
    return causes
