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
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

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

    def follow(self, start: Any, kinds: dict[str, str]) -> None:
        self.pending = [start]
        seen: dict[int, Any] = {}
        while self.pending:
            value = self.pending.pop()
            if id(value) not in seen and not isinstance(value, str | int | float | bytes | None):
                seen[id(value)] = value
                self._visit(value, kinds if value is start else {})

    def _visit(self, value: Any, kinds: dict[str, str]) -> None:
        if id(value) in _KINDS:
            raise NeedsAirflow(f"it passes on `{value.__name__}` itself")
        kind = value if isinstance(value, type) else type(value)
        if "_leo_path" in vars(kind) and (kind.__name__ in _EXCEPTIONS or issubclass(kind, enum.Enum)):
            return
        home = value.__module__ if type(value) is FunctionType else kind.__module__
        if "_leo_path" in vars(kind) or str(home).startswith(("leoflow_shim", "leoflow_runner", "airflow.")):
            raise NeedsAirflow(f"it uses {_told(value)}")
        if isinstance(value, ModuleType):
            self._module(value)
        elif isinstance(value, FunctionType):
            self._function(value, kinds)
        elif not isinstance(value, type):
            self.pending += [kind, *(() if home == "logging" else gc.get_referents(value))]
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
            self.pending += [value for name, value in vars(module).items() if not name.startswith("__")]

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
        if not (definitions := _definitions(code.co_filename)[code.co_firstlineno, code.co_name]):
            raise NeedsAirflow(f"the source of `{code.co_name}` can't be found")
        own = {*code.co_varnames, *code.co_cellvars}
        names = {
            name: function.__globals__[name] for name in _names_in(code) - own if name in function.__globals__
        }
        for definition in definitions:
            _Reader(self, names | bound, dict(kinds)).read(definition)


class _Reader:
    """One function's body. A name keeps the kind that it was given, wherever in the body that happens."""

    def __init__(self, reach: _Reach, bound: dict[str, Any], kinds: dict[str, str]) -> None:
        self._reach, self._usage, self._bound, self._kinds = reach, reach.usage, bound, kinds

    def read(self, definition: Definition) -> None:
        body = definition.body if isinstance(definition.body, list) else [definition.body]
        for node in (node for statement in body for node in ast.walk(statement)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._bound |= dict(self._imported(node))
        self._check_commands(body)
        known = None
        while known != self._kinds:
            known = dict(self._kinds)
            for statement in body:
                self._usage.settle(self._kind(statement))

    def _check_commands(self, body: Sequence[ast.AST]) -> None:
        """In a function that starts programs, any text may be a command."""
        nodes = [node for statement in body for node in ast.walk(statement)]
        called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
        if any(map(STARTS_A_PROGRAM.search, called)):
            for text in map(_literal, nodes):
                if isinstance(text, str):
                    check_command(text)

    def _imported(self, node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Any]]:
        for alias in node.names:
            source = alias.name if isinstance(node, ast.Import) else "." * node.level + (node.module or "")
            top = source.partition(".")[0]
            if top in _OUT_OF_SIGHT or not (is_library(source) or top == "airflow" or source in sys.modules):
                raise NeedsAirflow(f"it imports `{source}`")
            if is_library(source) and top != "sys":
                continue
            try:
                __import__(source)
                module = sys.modules[source if alias.asname or isinstance(node, ast.ImportFrom) else top]
                value = module if isinstance(node, ast.Import) else getattr(module, alias.name)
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
        if not (callee := self._kind(node.func)):
            return PLAIN
        spread = any(isinstance(argument, ast.Starred) for argument in node.args)
        keywords = {keyword.arg: _literal(keyword.value) for keyword in node.keywords}
        return self._usage.call(callee, len(node.args), keywords | ({None: None} if spread else {}))

    def _named_object(self, node: ast.AST) -> tuple[Any] | None:
        """What a global name, or a path through modules, stands for."""
        if isinstance(node, ast.Name):
            return (self._bound[node.id],) if node.id in self._bound and node.id not in self._kinds else None
        if not isinstance(node, ast.Attribute) or (owner := self._named_object(node.value)) is None:
            return None
        if owner[0] is sys and node.attr in _OF_THE_INTERPRETER:
            raise NeedsAirflow(f"it uses `sys.{node.attr}`")
        if not isinstance(owner[0], ModuleType) or is_library(owner[0].__name__):
            return None
        return (getattr(owner[0], node.attr),) if hasattr(owner[0], node.attr) else None


def _literal(node: ast.AST) -> object:
    return node.value if isinstance(node, ast.Constant) else None


def _told(value: Any) -> str:
    name = getattr(value, "__name__", None)
    return f"Airflow's `{name if isinstance(name, str) else type(value).__name__}`"


def _names_in(code: Any) -> set[str]:
    return set(code.co_names).union(*(_names_in(one) for one in code.co_consts if inspect.iscode(one)))


@cache
def _definitions(file: str) -> dict[tuple[int, str], list[Definition]]:
    """By first line and name, as a code object gives them."""
    found: dict[tuple[int, str], list[Definition]] = defaultdict(list)
    for node in ast.walk(ast.parse(Path(file).read_bytes())):
        if isinstance(node, ast.Lambda):
            found[node.lineno, "<lambda>"].append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found[min(one.lineno for one in [node, *node.decorator_list]), node.name].append(node)
    return found
