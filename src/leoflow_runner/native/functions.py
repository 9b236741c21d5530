"""Whether a task's function, and all that it can reach, stays within what the native path offers.

It reads each function's source beside the objects that its names are bound to. In doubt, the answer is no.
"""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import enum
import gc
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeAlias

from leoflow_artifact import archives
from leoflow_artifact.airflow.airflow2 import table
from leoflow_artifact.airflow.context_keys import CONTEXT_KEYS
from leoflow_runner.native import NeedsAirflow, secrets
from leoflow_runner.native.commands import STARTS_A_PROGRAM, check_command
from leoflow_runner.native.imports import is_library, is_projects
from leoflow_runner.native.link import get_current_context
from leoflow_runner.native.members import CURRENT_CONTEXT, PLAIN, Usage

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_STAND_INS = (secrets.Variable, secrets.ModelVariable, secrets.Connection, secrets.BaseHook)
_KINDS = {id(kind): kind.__name__ for kind in _STAND_INS} | {id(get_current_context): CURRENT_CONTEXT}
_EXCEPTIONS = frozenset(
    {"AirflowException", "AirflowSkipException", "AirflowFailException", "AirflowSensorTimeout"}
    | {"AirflowNotFoundException", "AirflowBadRequest"}
)
# With these, code can reach what no reading shows, or the interpreter that Airflow would have given it.
_OUT_OF_SIGHT = frozenset(
    {"eval", "exec", "globals", "locals", "__import__", "importlib", "pkgutil", "runpy"}
)
_OF_THE_INTERPRETER = frozenset({"executable", "modules", "prefix", "version", "version_info"})
_CONTEXT_NAMES = CONTEXT_KEYS | table.CONTEXT_KEYS.keys()


def check_function(function: Any, positional: int, usage: Usage) -> None:
    inner = inspect.unwrap(function)
    if not isinstance(inner, FunctionType) or not is_projects(inner.__code__.co_filename):
        raise NeedsAirflow("its function isn't a plain one of the project's")
    if inspect.iscoroutinefunction(inner) or inspect.isgeneratorfunction(inner):
        raise NeedsAirflow("its function is async or a generator")
    kinds = {}
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        if one.kind is one.VAR_KEYWORD:
            kinds[one.name] = "context"
        elif place < positional and one.name in {*_CONTEXT_NAMES, *usage.own_keys}:
            raise NeedsAirflow(f"its parameter `{one.name}` has the name of a context key")
        elif one.name in _CONTEXT_NAMES:
            kinds[one.name] = usage.member("context", one.name)
    if function is not inner and any(kinds.values()):
        raise NeedsAirflow("a decorator sees its context")
    _Reach(usage).follow(function, kinds)


class _Reach:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self.pending: list[Any] = []

    def follow(self, start: object, kinds: dict[str, str]) -> None:
        self.pending = [start]
        seen: dict[int, object] = {}
        while self.pending:
            value = self.pending.pop()
            if id(value) in seen or isinstance(value, str | int | float | bytes | None):
                continue
            seen[id(value)] = value
            if value is start:
                self._visit(value, kinds)
            else:
                self._visit(value, {})

    def _visit(self, value: Any, kinds: dict[str, str]) -> None:
        if id(value) in _KINDS:
            raise NeedsAirflow(f"it passes on `{value.__name__}` itself")
        kind = type(value)
        if isinstance(value, type):
            kind = value
        if "_leo_path" in vars(kind) and (kind.__name__ in _EXCEPTIONS or issubclass(kind, enum.Enum)):
            return
        home = kind.__module__
        if type(value) is FunctionType:
            home = value.__module__
        if "_leo_path" in vars(kind) or str(home).startswith(("leoflow_shim", "leoflow_runner", "airflow.")):
            raise NeedsAirflow(f"it uses {_airflow_name(value)}")
        if isinstance(value, ModuleType):
            self._module(value)
        elif isinstance(value, FunctionType):
            self._function(value, kinds)
        elif not isinstance(value, type):
            self.pending.append(kind)
            if home != "logging":
                self.pending += gc.get_referents(value)
        elif is_projects(getattr(sys.modules.get(kind.__module__), "__file__", None)):
            if (
                dataclasses.is_dataclass(kind)
                or hasattr(kind, "serialize")
                or hasattr(kind, "__attrs_attrs__")
            ):
                raise NeedsAirflow(f"it may push a `{kind.__name__}`, which Airflow serialises")
            self.pending += [*kind.__bases__, *vars(kind).values()]

    def _module(self, module: ModuleType) -> None:
        own = is_projects(vars(module).get("__file__") or next(iter(vars(module).get("__path__", ())), None))
        if module.__name__.partition(".")[0] in _OUT_OF_SIGHT or not (own or is_library(module.__name__)):
            raise NeedsAirflow(f"it uses `{module.__name__}`")
        if own:
            for name, value in vars(module).items():
                if not name.startswith("__"):
                    self.pending.append(value)

    def _function(self, function: FunctionType, kinds: dict[str, str]) -> None:
        bound = {}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):
                bound[name] = cell.cell_contents
        self.pending += [function.__defaults__, function.__kwdefaults__]
        if not is_projects(function.__code__.co_filename):
            # A library's decorator may hold one of the project's functions.
            self.pending += [value for value in bound.values() if isinstance(value, FunctionType)]
            return
        code = function.__code__
        definitions = _definitions(code.co_filename)[code.co_firstlineno, code.co_name]
        if not definitions:
            raise NeedsAirflow(f"the source of `{code.co_name}` can't be found")
        own = {*code.co_varnames, *code.co_cellvars}
        names = {}
        for name in _names_in(code) - own:
            if name in function.__globals__:
                names[name] = function.__globals__[name]
        for definition in definitions:
            _Reader(self, names | bound, dict(kinds)).read(definition)


class _Reader:
    """One function's body. A name keeps the kind that it was given, wherever in the body that happens."""

    def __init__(self, reach: _Reach, bound: dict[str, Any], kinds: dict[str, str]) -> None:
        self._reach, self._usage, self._bound, self._kinds = reach, reach.usage, bound, kinds

    def read(self, definition: Definition) -> None:
        body: Sequence[ast.AST]
        if isinstance(definition.body, list):
            body = definition.body
        else:
            body = [definition.body]
        nodes: list[ast.AST] = []
        for statement in body:
            nodes.extend(ast.walk(statement))
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._bound.update(self._imported(node))
        self._check_commands(nodes)
        known = None
        while known != self._kinds:
            known = dict(self._kinds)
            for statement in body:
                self._usage.settle(self._kind(statement))

    def _check_commands(self, nodes: Sequence[ast.AST]) -> None:
        """In a function that starts programs, any text may be a command."""
        called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
        if any(map(STARTS_A_PROGRAM.search, called)):
            for text in map(_literal, nodes):
                if isinstance(text, str):
                    check_command(text)

    def _imported(self, node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, object]]:
        for alias in node.names:
            source = alias.name
            if isinstance(node, ast.ImportFrom):
                source = "." * node.level + (node.module or "")
            top = source.partition(".")[0]
            if top in _OUT_OF_SIGHT or not (is_library(source) or top == "airflow" or source in sys.modules):
                raise NeedsAirflow(f"it imports `{source}`")
            if is_library(source) and top != "sys":
                continue
            try:
                __import__(source)
                module = sys.modules[top]
                if alias.asname or isinstance(node, ast.ImportFrom):
                    module = sys.modules[source]
                value: object = module
                if isinstance(node, ast.ImportFrom):
                    value = getattr(module, alias.name)
            except (ImportError, AttributeError):
                raise NeedsAirflow(f"it imports from `{source}`") from None
            if not (top == "airflow" or is_library(source) or is_projects(getattr(module, "__file__", None))):
                raise NeedsAirflow(f"it imports `{source}`")
            yield alias.asname or alias.name.partition(".")[0], value

    def _kind(self, node: ast.AST) -> str:
        if (found := self._named_object(node)) is not None:
            if id(found[0]) not in _KINDS:
                self._reach.pending.append(found[0])
            return _KINDS.get(id(found[0]), PLAIN)
        match node:
            case ast.Name(name, ast.Load()):
                if name in _OUT_OF_SIGHT:
                    raise NeedsAirflow(f"it uses `{name}`")
                return self._kinds.get(name, PLAIN)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                kind = self._kind(value)
                if kind and self._kinds.setdefault(name, kind) != kind:
                    self._usage.settle(kind)
                return PLAIN
            case ast.Attribute(value, name) if owner := self._kind(value):
                return self._usage.member(owner, None if owner in ("context", "var") else name)
            case ast.Subscript(value, key) if (owner := self._kind(value)) in ("context", "var"):
                return self._usage.member(owner, _literal(key))
            case ast.Expr(value):
                self._kind(value)
                return PLAIN
            case ast.Call():
                return self._call(node)
            case ast.Attribute():
                return PLAIN
        for child in ast.iter_child_nodes(node):
            self._usage.settle(self._kind(child))
        return PLAIN

    def _call(self, node: ast.Call) -> str:
        for argument in [*node.args, *(keyword.value for keyword in node.keywords)]:
            self._usage.settle(self._kind(argument))
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "get"), [key, *_]) if (
                self._kinds.get(name) == "context"
            ):
                return self._usage.member("context", _literal(key))
        callee = self._kind(node.func)
        if not callee:
            return PLAIN
        keywords = {keyword.arg: _literal(keyword.value) for keyword in node.keywords}
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            keywords[None] = None
        return self._usage.call(callee, len(node.args), keywords)

    def _named_object(self, node: ast.AST) -> tuple[object] | None:
        """What a global name, or a path through modules, stands for. In a tuple, since that may be None."""
        if isinstance(node, ast.Name) and node.id in self._bound and node.id not in self._kinds:
            return (self._bound[node.id],)
        if not isinstance(node, ast.Attribute):
            return None
        found = self._named_object(node.value)
        if found is None:
            return None
        (owner,) = found
        if owner is sys and node.attr in _OF_THE_INTERPRETER:
            raise NeedsAirflow(f"it uses `sys.{node.attr}`")
        if not isinstance(owner, ModuleType) or is_library(owner.__name__) or not hasattr(owner, node.attr):
            return None
        return (getattr(owner, node.attr),)


def _literal(node: ast.AST) -> object:
    if isinstance(node, ast.Constant):
        return node.value
    return None


def _airflow_name(value: object) -> str:
    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        name = type(value).__name__
    return f"Airflow's `{name}`"


def _names_in(code: CodeType) -> set[str]:
    names = set(code.co_names)
    for constant in code.co_consts:
        if inspect.iscode(constant):
            names |= _names_in(constant)
    return names


@cache
def _definitions(file: str) -> dict[tuple[int, str], list[Definition]]:
    """By first line and name, as a code object gives them."""
    found: dict[tuple[int, str], list[Definition]] = defaultdict(list)
    for node in ast.walk(ast.parse(archives.read_bytes(file))):
        if isinstance(node, ast.Lambda):
            found[node.lineno, "<lambda>"].append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found[min(one.lineno for one in [node, *node.decorator_list]), node.name].append(node)
    return found
