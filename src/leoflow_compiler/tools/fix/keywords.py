"""Keyword arguments that Airflow 3 renamed or dropped."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Container, Iterator

from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.tools.fix.calls import Call
from leoflow_compiler.tools.fix.changes import Left, Manual, Migration, Splice
from leoflow_compiler.tools.fix.dicts import UnreadableDict, entries_of
from leoflow_compiler.tools.fix.successors import Successors

_EVERY_RENAME = table.DAG_ARGUMENTS | table.OPERATOR_ARGUMENTS
_EVERY_RENAME |= {old: new for renames in table.CLASS_ARGUMENTS.values() for old, new in renames.items()}
_UNCERTAIN_CALLEE = "what receives it isn't certain, or may read it by this name"


def old_keywords(
    call: Call, successors: Successors, warned: Container[tuple[int, int]]
) -> Iterator[Migration | Left]:
    """`warned` are the places of warnings: only evaluation knows a project's own operators."""
    renames = successors.old_arguments(call.callee) if call.callee else {}
    by_successor: dict[str | None, list[str]] = {}
    for name, argument in call.keywords.items():
        was_warned = name in _EVERY_RENAME and call.source.place(argument) in warned
        if name in renames or (was_warned and _is_one_class(call) and not call.family.has_string(name)):
            new = renames.get(name, _EVERY_RENAME[name])
            if name in ("timetable", "concurrency") and call.source.code(argument.value) in ("None", "0"):
                new = None
            by_successor.setdefault(new, []).append(name)
        elif was_warned or _may_reach_airflow(call, name, successors):
            yield _left(call, name, _UNCERTAIN_CALLEE)
    groups = [(None, [name]) for name in by_successor.pop(None, [])]
    for new, names in [*groups, *by_successor.items()]:
        try:
            yield _change(call, names, new)
        except Manual as reason:
            yield from (_left(call, name, str(reason)) for name in names)
    if renames:
        yield from _old_keys(call, renames)


def _old_keys(call: Call, renames: Container[str]) -> Iterator[Left]:
    """Those of the dicts that the call unpacks, or takes as `default_args`."""
    names = {name for name in call.unpacked() or () if name in renames}
    if "default_args" in call.keywords:
        with contextlib.suppress(UnreadableDict):
            defaults = entries_of(call.family, call.family.own, call.value("default_args"))
            names.update(name for name in defaults if table.OPERATOR_ARGUMENTS.get(name))
    for name in sorted(names):
        places: list[ast.AST] = []
        for literal in call.source.tree.all(ast.Dict):
            places += [key for key in literal.keys if isinstance(key, ast.Constant) and key.value == name]
        for place in places or [call.node]:
            yield Left(place, name, _problem(name), "it is a key of a dict, which may have other readers")


def refused_keywords(call: Call, successors: Successors) -> Iterator[Left]:
    """Compiling reports these too, but only in a call that it makes."""
    if call.callee:
        for name in successors.refused_arguments(call.callee, call.keywords):
            problem = f"in Airflow 3 this operator has no argument `{name}`"
            yield Left(call.keywords[name], name, problem, "it has no successor")


def rename(call: Call, change: Migration, old: str, new: str) -> None:
    """Where both spellings are given the old one wins, as it did in Airflow 2."""
    change.splices.append(Splice(*call.source.name_span(call.keywords[old]), new))
    if new in call.keywords:
        _drop(call, change, new)


def _drop(call: Call, change: Migration, name: str) -> None:
    if call.has_effects(name):
        raise Manual(f"the value of `{name}` runs code, which would go with it")
    change.removed.append(call.keywords[name])


def _change(call: Call, names: list[str], new: str | None) -> Migration:
    change = Migration()
    if new is None:
        _drop(call, change, names[0])
        return change
    spellings = {new, *(old for old, successor in _EVERY_RENAME.items() if successor == new)}
    if call.may_unpack(spellings):
        raise Manual(f"`**` may also give `{new}`")
    if "timetable" in names and (len(names) > 1 or new in call.keywords):
        raise Manual("the other schedule counts wherever `timetable` is None")
    if "concurrency" in names and new in call.keywords and not _is_number(call, "concurrency"):
        raise Manual(f"`{new}` counts wherever `concurrency` is None")
    *overruled, winner = names
    for name in overruled:
        _drop(call, change, name)
    rename(call, change, winner, new)
    return change


def _is_number(call: Call, name: str) -> bool:
    value = call.value(name)
    return isinstance(value, ast.Constant) and isinstance(value.value, int)


def _is_one_class(call: Call) -> bool:
    """Whether the class that evaluation met here is the one that every path meets."""
    callee = call.node.func
    if ast.unparse(callee) == "super().__init__":
        return True
    if isinstance(callee, ast.Attribute) and callee.attr == "partial":
        callee = callee.value
    root = callee
    while isinstance(root, ast.Attribute):
        root = root.value
    tree = call.family.own
    if not isinstance(root, ast.Name) or not isinstance(tree.binder(root.id), ast.alias | ast.ClassDef):
        return False
    name = tree.real_name(callee)
    if any(len(other.binders[name]) > 1 for other in call.family.trees):
        return False
    binders = call.family.binders(name)
    return len(binders) <= 1 and all(isinstance(binder, ast.ClassDef) for binder in binders)


def _may_reach_airflow(call: Call, name: str, successors: Successors) -> bool:
    """For a call that evaluation may have missed: of a subclass, a wrapper or a partial."""
    if name == "timetable" or name not in table.DAG_ARGUMENTS | table.OPERATOR_ARGUMENTS:
        return False
    if call.callee and successors.is_known(call.callee):
        return False
    if any(isinstance(binder, ast.arg) for binder in call.family.binders(name)):
        return False
    # These two are ordinary words, which many libraries take.
    if name in ("concurrency", "orientation"):
        words = ast.unparse(call.node.func) + "".join(map(ast.unparse, call.node.args[:1]))
        return "dag" in words.lower() or "dag_id" in call.keywords
    return True


def _problem(name: str) -> str:
    return f"Airflow 3 has no argument `{name}`"


def _left(call: Call, name: str, reason: str) -> Left:
    return Left(call.keywords[name], name, _problem(name), reason)
