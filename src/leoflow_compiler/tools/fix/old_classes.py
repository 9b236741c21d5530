"""Code that counts on a class which `fix` replaces: on its name, or on its attributes."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping

from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.tools.fix.family import Family
from leoflow_compiler.tools.fix.tree import Tree

_NAMES_A_TASK = re.compile(r"(\b|_)(task|op|operator|sensor)\b[\"'\])]*$", re.IGNORECASE)
_IN_TEMPLATE = re.compile(r"\{[{%][^}]*?\btask\.(\w+)")
_CLASS_NAME_ATTRIBUTES = ("task_type", "operator_name", "operator", "__name__")


def uses_of_old_classes(family: Family, moves: Iterable[table.Move]) -> Iterator[Diagnostic]:
    """`moves` are those of the old classes that the family imports."""
    successors = _old_attributes(moves)
    tree = family.own
    for node, name in _attribute_reads(family, successors):
        help = f"use `{successors[name]}`"
        yield _found(tree, node, f"in Airflow 3 this task has no attribute `{name}`", help)
    if any(tree.attributes[name] for name in _CLASS_NAME_ATTRIBUTES):
        renamed = _renamed_classes()
        for constant in tree.all(ast.Constant):
            if isinstance(constant.value, str) and constant.value in renamed:
                message = f"in Airflow 3 no task has the type `{constant.value}`"
                yield _found(tree, constant, message, f"its class is now `{renamed[constant.value]}`")


def _old_attributes(moves: Iterable[table.Move]) -> dict[str, str]:
    successors: dict[str, str] = {}
    for move in moves:
        successors |= move.renamed
        for target, names in move.gathered.items():
            successors |= {name: f'{target}["{name}"]' for name in names}
    return successors


def _renamed_classes() -> dict[str, str]:
    renamed = {}
    for old, move in table.NAMES.items():
        renamed[old.rpartition(".")[2]] = move.to.rpartition(".")[2]
    current = set(renamed.values())
    return {
        old: new
        for old, new in renamed.items()
        if old not in current and old.endswith(("Operator", "Sensor"))
    }


def _attribute_reads(family: Family, names: Mapping[str, object]) -> Iterator[tuple[ast.expr, str]]:
    tree = family.own
    for name in names:
        for attribute in tree.attributes[name]:
            if _is_airflows(family, attribute.value, name):
                yield attribute, name
    for call in tree.all(ast.Call) if names else ():
        match call:
            case ast.Call(
                func=ast.Name(id="getattr" | "hasattr" | "setattr"), args=[owner, ast.Constant(str(name)), *_]
            ):
                if name in names and _is_airflows(family, owner, name):
                    yield call, name
    for constant in tree.all(ast.Constant) if names else ():
        if isinstance(constant.value, str):
            for name in _IN_TEMPLATE.findall(constant.value):
                if name in names:
                    yield constant, name


def _is_airflows(family: Family, owner: ast.expr, name: str) -> bool:
    """Whether the attribute's owner may well be a task."""
    tree = family.own
    made = tree.value_of(owner.id) if isinstance(owner, ast.Name) else owner
    if isinstance(made, ast.Call):
        maker = tree.real_name(made.func)
        if maker.endswith(("Operator", "Sensor", "get_task")):
            return not family.defines_attribute(name) or not family.binders(maker)
        if maker.endswith("Hook"):
            return False
    text = ast.unparse(owner)
    if _NAMES_A_TASK.search(text):
        return True
    # A name of several words is Airflow's, unless the project has one of its own.
    return "_" in name and "hook" not in text.lower() and not family.defines_attribute(name)


def _found(tree: Tree, node: ast.expr, message: str, help: str) -> Diagnostic:
    span = Span(tree.path, node.lineno, node.col_offset + 1, node.lineno, node.col_offset + 1)
    return Diagnostic("breaks-when-run", "warning", message, help, span)
