"""Proposes `profiles:` from the values that the code compares a variable with."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.core.diagnostics import Subject
from leoflow_compiler.pipeline.results import Compilation

_PROFILE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,39}")
_NAMES_A_STAGE = re.compile(
    r"(^|[^a-z])(env|environ|environment|stage|tier|deploy|deployment)($|[^a-z])", re.I
)
_USUAL_STAGE = re.compile(r"(^|[^a-z])(prod|prd|dev|stag|stg|test|qa|uat|local|sandbox|preprod)", re.I)
_MAY_BE_SECRET = re.compile(r"secret|passw|token|key|credential", re.I)
# The values of a switch, which names no environment.
_SWITCH = ("true", "false", "yes", "no", "on", "off", "none", "null")
# These leave a stage's name what it is, or change only its case.
_TIDYING = ("lower", "upper", "casefold", "strip")
_UNSET = "default"


class Stages(NamedTuple):
    variable: Subject
    profiles: dict[str, dict[str, Any]]


def propose_profiles(compilation: Compilation) -> Stages | None:
    """For the unpinned variable that looks like a stage and that the shapes of most files depend on."""
    needed_by: Counter[Subject] = Counter()
    modules: set[str] = set()
    for result in compilation.files:
        subjects = {subject for found in result.diagnostics for subject in found.subjects}
        needed_by.update(sorted(one for one in subjects if one.kind in ("env", "variables")))
        modules.update((result.file, *result.modules))
    if not needed_by:
        return None
    nodes = list(_nodes_of(sorted(modules)))
    for variable, _ in needed_by.most_common():
        if not _MAY_BE_SECRET.search(variable.name) and (profiles := _profiles_for(variable, nodes)):
            return Stages(variable, profiles)
    return None


def _profiles_for(variable: Subject, nodes: list[ast.AST]) -> dict[str, dict[str, Any]]:
    uses = _Uses(variable.name, nodes)
    compared = [value for value in uses.compared_values() if _is_name(value)]
    # The values of Airflow's own settings, such as `LocalExecutor`, only look like stages.
    has_usual_values = not variable.name.startswith("AIRFLOW__") and any(map(_USUAL_STAGE.search, compared))
    is_stage = _NAMES_A_STAGE.search(variable.name) or has_usual_values
    if not compared or not is_stage:
        return {}
    profiles: dict[str, dict[str, Any]] = {}
    for value in sorted({*compared, *filter(_is_name, uses.defaults())}):
        # Some file systems take names that differ in case for one folder.
        profiles[value.lower()] = {variable.kind: {variable.name: value}}
    if len(profiles) == 1 and not uses.is_required():
        # So that the other branch is compiled too.
        profiles.setdefault(_UNSET, {})
    return profiles


def _is_name(value: str) -> bool:
    return bool(_PROFILE_NAME.fullmatch(value)) and value.lower() not in _SWITCH


def _nodes_of(modules: Iterable[str]) -> Iterator[ast.AST]:
    for path in modules:
        try:
            yield from ast.walk(ast.parse(archives.read_bytes(path)))
        except (OSError, SyntaxError, ValueError, RecursionError):
            continue


class _Uses:
    """Where the code reads one variable, directly or through names that hold it in any module."""

    def __init__(self, name: str, nodes: list[ast.AST]) -> None:
        self._name = name
        self._nodes = nodes
        self._holders: set[str] = set()
        while more := set(self._names_given_it()) - self._holders:
            self._holders |= more

    def compared_values(self) -> Iterator[str]:
        for node in self._nodes:
            match node:
                case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]) if self._is_it(right):
                    yield from _texts(left)
                case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]) if self._is_it(left):
                    yield from _texts(right)
                case ast.Compare(left, [ast.In() | ast.NotIn()], [right]) if self._is_it(left):
                    yield from self._members(right)
                case ast.Subscript(table, key) if self._is_it(key):
                    yield from self._members(table)
                case ast.Call(ast.Attribute(table, "get"), [key, *_]) if self._is_it(key):
                    yield from self._members(table)
                case ast.Match(subject, cases) if self._is_it(subject):
                    for case in cases:
                        for part in ast.walk(case.pattern):
                            yield from _texts(part)

    def defaults(self) -> Iterator[str]:
        for node in self._nodes:
            if isinstance(node, ast.Call) and self._is_read(node):
                for argument in (*node.args[1:], *(keyword.value for keyword in node.keywords)):
                    yield from _texts(argument)
            elif isinstance(node, ast.BoolOp) and self._is_it(node):
                yield from _texts(node.values[-1])

    def is_required(self) -> bool:
        """Whether some read fails where the variable isn't set."""
        for node in filter(self._is_read, self._nodes):
            if not isinstance(node, ast.Call):
                return True
            has_default = len(node.args) + len(node.keywords) > 1
            if ast.unparse(node.func).endswith("Variable.get") and not has_default:
                return True
        return False

    def _names_given_it(self) -> Iterator[str]:
        for node in self._nodes:
            match node:
                case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if self._is_it(value):
                    yield from _last_name(target)
                case ast.FunctionDef(name, body=[*_, ast.Return(value)]) if self._is_it(value):
                    yield name
                case ast.alias(name, str(other)) if name in self._holders:
                    yield other

    def _is_read(self, node: ast.AST | None) -> bool:
        match node:
            case ast.Call(_, [ast.Constant(name), *_]) | ast.Subscript(_, ast.Constant(name)):
                return name == self._name
        return False

    def _is_it(self, node: ast.AST | None) -> bool:
        match node:
            case ast.Call(ast.Attribute(value, method), []) if method in _TIDYING:
                return self._is_it(value)
            case ast.BoolOp(ast.Or(), [value, *_]) | ast.Call(value, []):
                return self._is_it(value)
            case ast.Name(name) | ast.Attribute(_, name):
                return name in self._holders
        return self._is_read(node)

    def _members(self, collection: ast.AST) -> Iterator[str]:
        """The items or keys of a literal, or of one that is assigned to this name."""
        literals = [collection]
        for name in _last_name(collection):
            for node in self._nodes:
                match node:
                    case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value):
                        if target == name and value:
                            literals.append(value)
        for literal in literals:
            match literal:
                case ast.Tuple(items) | ast.List(items) | ast.Set(items) | ast.Dict(items):
                    for item in items:
                        yield from _texts(item)


def _texts(node: ast.AST | None) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value


def _last_name(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            yield name
