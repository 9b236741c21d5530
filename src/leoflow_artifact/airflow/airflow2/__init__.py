"""Look-ups in the table of Airflow 2 spellings."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from leoflow_artifact.airflow.airflow2.differences import POSITIONS
from leoflow_artifact.airflow.airflow2.table import (
    CLASS_ARGUMENTS,
    DAG_ARGUMENTS,
    FUNCTIONS,
    MODULES,
    NAMES,
    OPERATOR_ARGUMENTS,
    Move,
)


@cache
def old_modules() -> frozenset[str]:
    """Every module that the table mentions, and the packages above them. Some still exist."""
    found = {
        *MODULES,
        *(name.rpartition(".")[0] for name in (*NAMES, *FUNCTIONS)),
        "airflow.operators.subdag",
        "airflow.operators.subdag_operator",
    }
    return frozenset(
        ".".join(parts[:count])
        for parts in (name.split(".") for name in found)
        for count in range(1, len(parts) + 1)
    )


def move_of(dotted: str) -> Move | None:
    """Where a class, function or constant went."""
    module, _, name = dotted.rpartition(".")
    if dotted in NAMES:
        return NAMES[dotted]
    return Move(f"{MODULES[module]}.{name}") if module in MODULES else None


def star_names(module: str, defined_in: Callable[[str], Iterable[str]]) -> list[str]:
    """What `import *` takes from a module that is gone. `defined_in` lists a new module's own names."""
    paths = (path.rpartition(".") for path in (*NAMES, *FUNCTIONS))
    names = {name for parent, _, name in paths if parent == module}
    # The SDK holds far more than any one old module did, and would overwrite the file's own names.
    if MODULES.get(module, "airflow.sdk") != "airflow.sdk":
        names.update(name for name in defined_in(MODULES[module]) if not name.startswith("_"))
    return sorted(names)


def renames_for(lineage: Iterable[str]) -> dict[str, str | None]:
    """The old arguments of a class, given its path and its ancestors'."""
    renames = dict(OPERATOR_ARGUMENTS)
    for path in lineage:
        renames |= CLASS_ARGUMENTS.get(path, {})
    return renames


def renamed(
    arguments: Mapping[str, Any], renames: Mapping[str, str | None], kept: Container[str] = ()
) -> dict[str, Any]:
    """Where both spellings are given the old one wins, as it did in Airflow 2."""
    old = [name for name in arguments if name in renames and name not in kept]
    result = {name: value for name, value in arguments.items() if name not in old}
    return result | {new: arguments[name] for name in old if (new := renames[name])}


def by_keyword(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """`args` are the positional arguments after the first, in a call of the class `name` on Airflow 2."""
    if len(args) > len(POSITIONS[name]):
        raise TypeError(f"{name} takes at most {len(POSITIONS[name]) + 1} positional arguments")
    named = dict(zip(POSITIONS[name], args, strict=False))
    for twice in named.keys() & kwargs.keys():
        raise TypeError(f"{name} got multiple values for argument '{twice}'")
    return named | dict(kwargs)


def dag_arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """In Airflow 3's spelling. Airflow 2 skipped two of them where empty, and put a timetable first."""
    unset = [name for name in ("timetable", "concurrency") if name in given and _is_unset(given[name])]
    if given.get("timetable") is not None:
        unset.append("schedule_interval")
    return renamed({name: value for name, value in given.items() if name not in unset}, DAG_ARGUMENTS)


def _is_unset(value: object) -> bool:
    return value is None or (type(value) is int and value == 0)


def moved_arguments(move: Move, arguments: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments with which the new class does what the old one did. `defaults` are the `default_args`."""
    own = [*move.renamed, *(name for names in move.gathered.values() for name in names)]
    result = renamed(
        {name: defaults[name] for name in own if name in defaults} | dict(arguments), move.renamed
    )
    for target, names in move.gathered.items():
        if taken := {name: result.pop(name) for name in names if name in result}:
            result[target] = {**taken, **result.get(target, {})}
    return {**move.added, **result}
