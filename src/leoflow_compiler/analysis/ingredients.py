"""What each fingerprint of a DAG was made from, as text that can leave a worker."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from leoflow_compiler.loading.code.digests import digest_of, digest_of_piece
from leoflow_compiler.loading.code.pieces import Piece, Reach, once_for_piece
from leoflow_compiler.loading.outcome import BuiltDag


class Ingredient(NamedTuple):
    # A piece's kind, "value" or "file".
    kind: str
    # From the project root. For a value, the file whose code reads it.
    file: str
    # Empty for a file.
    name: str
    # Code is normalised, and a value is written as an assignment. None for what can't be shown.
    text: str | None
    # Of the content, whatever its name.
    digest: str


class Recipe(NamedTuple):
    """What one fingerprint was made from."""

    ingredients: tuple[Ingredient, ...] = ()
    # Those that Airflow itself is handed, each after its argument.
    entries: tuple[tuple[str, Ingredient], ...] = ()


class Recipes(NamedTuple):
    """Those of one DAG."""

    by_task: Mapping[str, Recipe]
    by_argument: Mapping[str, Recipe]

    def ingredients(self) -> set[Ingredient]:
        distinct = {id(one): one for one in (*self.by_task.values(), *self.by_argument.values())}
        return {ingredient for recipe in distinct.values() for ingredient in recipe.ingredients}


def recipes_as_json(built: BuiltDag, root: str) -> dict[str, Any]:
    """Tasks share most of what they reach, so each ingredient and each recipe is written once."""
    ingredients: dict[Ingredient, int] = {}
    recipes: list[Any] = []
    numbers: dict[int, int] = {}

    def number_of(reach: Reach) -> int:
        if id(reach) not in numbers:
            numbers[id(reach)] = len(recipes)
            found = _ingredients_of(reach, built.dag.source, root)
            held = [ingredients.setdefault(one, len(ingredients)) for one in found]
            entries = [(argument, ingredients[_of_piece(piece, root)]) for argument, piece in reach.entries]
            recipes.append([list(dict.fromkeys(held)), entries])
        return numbers[id(reach)]

    by_task = {task_id: number_of(origin.code) for task_id, origin in built.tasks.items()}
    by_argument = {name: number_of(reach) for name, reach in built.code_by_argument.items()}
    return {"ingredients": list(ingredients), "recipes": recipes, "tasks": by_task, "arguments": by_argument}


def recipes_from_json(held: Mapping[str, Any]) -> Recipes:
    ingredients = [Ingredient(*one) for one in held["ingredients"]]
    recipes = []
    for numbers, entries in held["recipes"]:
        handed = tuple((argument, ingredients[number]) for argument, number in entries)
        recipes.append(Recipe(tuple(ingredients[number] for number in numbers), handed))
    by_task = {task_id: recipes[number] for task_id, number in held["tasks"].items()}
    return Recipes(by_task, {name: recipes[number] for name, number in held["arguments"].items()})


def values_and_files_in(held: Mapping[str, Any]) -> Iterator[Ingredient]:
    for one in map(Ingredient._make, held["ingredients"]):
        if one.kind in ("value", "file"):
            yield one


def _ingredients_of(reach: Reach, source: str, root: str) -> Iterator[Ingredient]:
    for piece in (*reach.pieces, *reach.looked_up):
        yield _of_piece(piece, root)
    for value in reach.values:
        file = os.path.relpath(value.file, root) if value.file else source
        yield Ingredient("value", file, value.name, f"{value.name} = {value.text}", digest_of(value.text))
    for fed in reach.files:
        yield Ingredient("file", fed.path, "", fed.text, fed.digest)


@once_for_piece
def _of_piece(piece: Piece, root: str) -> Ingredient:
    try:
        text = ast.unparse(piece.own_code)
    except (RecursionError, ValueError):
        text = None
    file = os.path.relpath(piece.source.path, root)
    return Ingredient(piece.kind, file, piece.name or f"<{piece.kind}>", text, digest_of_piece(piece))
