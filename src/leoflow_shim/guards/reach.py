"""All that code can get at from the values that it is handed."""

from __future__ import annotations

import contextlib
import functools
import gc
import io
import logging
import re
import types
from collections.abc import Iterable, Iterator, MappingView
from typing import Any, Literal

from leoflow_shim.api import asset_decorator, group_decorator, taskflow, wiring
from leoflow_shim.api import dag as dag_api
from leoflow_shim.api.group import TaskGroup
from leoflow_shim.api.mapping import OperatorPartial
from leoflow_shim.api.names import OPERATOR_NAME
from leoflow_shim.api.params import ParamsDict
from leoflow_shim.api.xcom import XComArg
from leoflow_shim.core.session import session
from leoflow_shim.guards import library
from leoflow_shim.guards.function_uses import Uses, uses_of
from leoflow_shim.guards.ownership import is_projects_class
from leoflow_shim.symbolic.changed import tainted
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.environment import environ
from leoflow_shim.symbolic.state import IMMUTABLE, UNKNOWN
from leoflow_shim.symbolic.text import name_of, text_of
from leoflow_shim.symbolic.value import RuntimeValue

# A depth at which nothing is changed.
READ_ONLY = 1000
# What a function changes: what it "writes" to, also what it "passes" on, or, as matters for the "graph",
# also whatever holds what it writes to.
View = Literal["writes", "passes", "graph"]
# By identity, since a value may define its own equality.
_DAG_MAKERS = frozenset(map(id, [dag_api.DAG, dag_api.dag, asset_decorator.asset]))
_TASK_MAKERS = frozenset(map(id, [taskflow.task, group_decorator.task_group, TaskGroup]))
_WIRING = frozenset(map(id, [wiring.chain, wiring.chain_linear, wiring.cross_downstream]))
_TASK_FACTORIES = (taskflow.TaskDecorator, group_decorator.GroupFactory, OperatorPartial)
_PARTS_OF_GRAPH = (wiring.Wirable, dag_api.DAG, ParamsDict)
_DESCRIPTORS = (property, staticmethod, classmethod, functools.cached_property)
_SCALARS = (str, int, float, bool, types.NoneType)
_BUILDING_TEXT = re.compile(r"\b(DAG|TaskGroup)\(|(Operator|Sensor)\(|@(dag|task|asset)\b")


class Reach:
    """Walks collections, objects, and the project's functions with the names that they use.

    Each value is visited with a depth: how many steps further in things may be changed. At 0 or less,
    the value itself may be.
    """

    def __init__(self, values: Iterable[object], depth: int, view: View) -> None:
        self.changeable: list[Any] = []
        # Pairs of a namespace, a cell or a class, and the name that a function assigns in it.
        self.rebound: list[tuple[dict[str, Any] | types.CellType | type, str]] = []
        self.results: list[XComArg] = []
        # Names of the project's code that would make a DAG or change one, and that would make a task.
        self.changes_graph: str | None = None
        self.makes_task: str | None = None
        self.wires: str | None = None
        # The project's functions and classes among the values themselves.
        self.code: list[object] = []
        self.writes_parameter = self.sets_any_variable = False
        self._view = view
        self._seen: dict[int, tuple[object, int]] = {}
        # The project's function through which the current value was reached.
        self._via: str | None = None
        self._pending: list[tuple[Any, int, str | None]] = [(value, depth, None) for value in values]
        while self._pending:
            value, depth, self._via = self._pending.pop()
            identity = id(value)
            if identity not in self._seen or depth < self._seen[identity][1]:
                self._seen[identity] = value, depth
                self._visit(value, identity, depth)

    def _add(self, values: Iterable[object], depth: int, via: str | None = None) -> None:
        depth = READ_ONLY if depth > READ_ONLY // 2 else max(depth, 0)
        for value in values:
            if type(value) not in _SCALARS:
                self._pending.append((value, depth, via or self._via))

    def _visit(self, value: Any, identity: int, depth: int) -> None:
        kind = type(value)
        is_class = issubclass(kind, type)
        if issubclass(kind, RuntimeValue):
            self._visit_unknown(value, depth)
        elif issubclass(kind, _PARTS_OF_GRAPH):
            self._visit_part_of_graph(value, depth)
        elif identity in _DAG_MAKERS or (is_class and issubclass(value, dag_api.DAG)):
            self.changes_graph = self._via or "DAG"
        elif identity in _TASK_MAKERS or (is_class and issubclass(value, wiring.Node)):
            self.makes_task = self._via or getattr(value, "__name__", "task")
        elif issubclass(kind, _TASK_FACTORIES):
            self.makes_task = self._via or getattr(value, "__name__", "partial")
        elif identity in _WIRING:
            self.wires = self._via or value.__name__
        elif kind is types.FunctionType:
            self._visit_function(value)
            if depth <= 0 and value.__builtins__ is session.builtins:
                self.rebound += [
                    (vars(value), name) for name, one in vars(value).items() if _is_data(name, one)
                ]
        elif kind in (types.MethodType, types.BuiltinMethodType):
            self._visit_method(value)
        elif is_class:
            self._visit_class(value, depth)
        elif kind is types.ModuleType and value.__name__ in session.module_names:
            self._add((item for name, item in vars(value).items() if not name.startswith("__")), READ_ONLY)
        elif kind is types.GeneratorType:
            self._visit_generator(value, depth)
        elif not issubclass(kind, IMMUTABLE) and not issubclass(kind, logging.Logger):
            self._visit_object(value, depth)

    def _visit_unknown(self, value: RuntimeValue, depth: int) -> None:
        state = value._leo
        self.results += state.inside
        self._add([*state.carried, *state.borrowed], depth)
        if state.shadow is not UNKNOWN:
            self._add([state.shadow], depth)
        if isinstance(value, Decorated):
            self._add([value.__wrapped__], depth)
        elif state.of_class:
            self._add([state.of_class], READ_ONLY)
        elif self._via and hasattr(type(value), "_leo_values") and OPERATOR_NAME.search(state.text):
            self.makes_task = self._via

    def _visit_part_of_graph(self, value: Any, depth: int) -> None:
        if isinstance(value, XComArg):
            self.results.append(value)
            if self._via is None:
                return
        if depth <= 0:
            self.changes_graph = self._via or text_of(value)

    def _visit_method(self, method: Any) -> None:
        function, owner = getattr(method, "__func__", None), method.__self__
        if getattr(function, "__builtins__", None) is session.builtins:
            self._visit_function(function, owner)
        elif not isinstance(owner, types.ModuleType):
            only_reads = isinstance(owner, dict | list) and method.__name__ not in library.MUTATING_METHODS
            self._add([owner], READ_ONLY if only_reads else 0)

    def _visit_class(self, kind: type, depth: int) -> None:
        for owner in kind.__mro__:
            if is_projects_class(owner):
                members = vars(owner)
                self._add(members.values(), depth - 1)
                self._note_code(kind)
                if depth <= 0 and type(owner) is type:
                    self.rebound += [(owner, name) for name, one in members.items() if _is_data(name, one)]

    def _note_code(self, code: object) -> None:
        if self._via is None:
            self.code.append(code)

    def _visit_object(self, value: Any, depth: int) -> None:
        kind = type(value)
        if kind.__module__.startswith("leoflow_shim") and not issubclass(kind, list | dict | Iterator):
            return
        if is_projects_class(kind):
            self._add([kind], READ_ONLY)
        if issubclass(kind, MappingView | types.MappingProxyType | Iterator) and not isinstance(
            value, io.IOBase
        ):
            # It gives the items of what lies behind it, and leaves that as it is.
            self._add(gc.get_referents(value), max(depth, 1))
        elif issubclass(kind, _DESCRIPTORS):
            self._add(gc.get_referents(value), READ_ONLY)
        else:
            self._add(_parts_of(value), depth - 1)
        # Going over an iterator uses it up.
        if depth <= isinstance(value, Iterator) and not _is_frozen(value):
            self.changeable.append(value)

    def _visit_generator(self, generator: Any, depth: int) -> None:
        if depth <= 1:
            self.changeable.append(generator)
        frame = generator.gi_frame
        if frame is None or frame.f_builtins is not session.builtins:
            return
        uses = uses_of(frame.f_code, frame.f_code.co_filename)
        self._note_code(generator)
        names = frame.f_globals | dict(frame.f_locals)
        # `.0` is what a generator expression goes over.
        self._add([names.get(".0")], 1, "a generator")
        self._visit_names(uses, names, frame.f_globals, "a generator")

    def _visit_function(self, function: Any, owner: object = None) -> None:
        code = function.__code__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        enclosed = {}
        for name, cell in cells.items():
            with contextlib.suppress(ValueError):
                enclosed[name] = cell.cell_contents
        if function.__builtins__ is not session.builtins:
            # A library's wrapper, or the function that `@dag` gives.
            if hasattr(function, "__wrapped__"):
                self._add([function.__wrapped__], READ_ONLY)
            if code.co_filename == dag_api.__file__:
                self.changes_graph = self._via or name_of(function)
            return
        uses = uses_of(code, code.co_filename)
        own = {*code.co_varnames, *code.co_cellvars}
        names = {name: function.__globals__.get(name) for name in uses.names - own} | enclosed
        parameters = code.co_varnames[: code.co_argcount]
        names |= dict(zip(parameters[::-1], (function.__defaults__ or ())[::-1], strict=False))
        names |= function.__kwdefaults__ or {}
        if owner is not None and parameters:
            names[parameters[0]] = owner
        self.writes_parameter |= not uses.written.keys().isdisjoint(set(parameters) - {"self", "cls"})
        self._note_code(function if owner is None else types.MethodType(function, owner))
        names_environ = "environ" in uses.attributes or "environ" in uses.names
        if names_environ and not uses.written.keys().isdisjoint(["os", "environ"]):
            variables = [one for one in code.co_consts if type(one) is str and one.isupper()]
            self.rebound += [(environ.written, variable) for variable in variables]
            self.sets_any_variable |= not variables
        for name in uses.rebound:
            self.rebound.append((cells.get(name, function.__globals__), name))
        self._visit_names(uses, names, function.__globals__, self._via or name_of(function))

    def _visit_names(self, uses: Uses, names: dict[str, Any], module: dict[str, Any], via: str) -> None:
        if uses.wires:
            self.wires = via
        if not uses.names.isdisjoint(["globals", "eval", "exec"]):
            # Any of its module's functions may be called so.
            self._add((item for item in module.values() if type(item) is types.FunctionType), READ_ONLY, via)
        for name in uses.names & names.keys():
            self._visit_name(names[name], self._depth_of(name, names[name], uses), uses, via)
        for name, attribute in uses.assigned:
            if type(owner := names.get(name)) is types.ModuleType:
                self.rebound.append((vars(owner), attribute))
        if uses.writes_globals or "DAG" in uses.attributes:
            self.changes_graph = via
        if uses.names_operator:
            self.makes_task = via
        for dotted in uses.imports:
            self._visit_import(dotted, uses, via)

    def _depth_of(self, name: str, value: object, uses: Uses) -> int:
        written, passed = uses.written.get(name, READ_ONLY), uses.passed.get(name, READ_ONLY)
        # Calling a class, or one of its methods, leaves the class as it is.
        if self._view == "writes" or (passed == 0 and issubclass(type(value), type)):
            return written
        return 0 if self._view == "graph" and name in uses.written else min(written, passed)

    def _visit_name(self, value: Any, depth: int, uses: Uses, via: str, hops: int = 0) -> None:
        if issubclass(type(value), types.ModuleType):
            # Of a module, only the members that the function names.
            if value.__name__ in session.module_names and hops < 5:
                for attribute in uses.attributes & vars(value).keys():
                    self._visit_name(vars(value)[attribute], depth - 1, uses, via, hops + 1)
        elif 0 < depth < READ_ONLY and issubclass(type(value), wiring.Node | dag_api.DAG):
            self._add([vars(value)[name] for name in uses.attributes & vars(value).keys()], depth - 1, via)
            if "output" in uses.attributes and hasattr(type(value), "output"):
                self.results.append(value.output)
        elif id(value) in tainted:
            self._add([tainted[id(value)][1], value], depth, via)
        else:
            self._add([value], depth, via)

    def _visit_import(self, dotted: str, uses: Uses, via: str) -> None:
        name = dotted.rpartition(".")[2]
        if dotted.startswith("airflow.") and name in ("DAG", "dag"):
            self.changes_graph = via
        elif OPERATOR_NAME.search(name) or (dotted.startswith("airflow.") and name in ("task", "task_group")):
            self.makes_task = via
        elif _BUILDING_TEXT.search(text := session.module_text(dotted)):
            self.makes_task = via
            if "DAG(" in text or "@dag" in text:
                self.changes_graph = via


def _is_data(name: str, member: object) -> bool:
    return not name.startswith("_") and not hasattr(type(member), "__get__") and not callable(member)


def _is_frozen(value: object) -> bool:
    if issubclass(type(value), tuple | frozenset | functools.partial | functools._lru_cache_wrapper):
        return True
    if issubclass(type(value), property | staticmethod | classmethod | MappingView | types.MappingProxyType):
        return True
    options = vars(type(value)).get("__dataclass_params__")
    return bool(options and options.frozen) or type(value).__module__ == "typing"


def _parts_of(value: Any) -> list[object]:
    """Its items and attributes. Its `__dict__` is no part by itself: the attributes are read from it."""
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except AttributeError:
        attributes = None
    parts = [part for part in gc.get_referents(value) if part is not attributes and part is not type(value)]
    return parts + list(attributes.values()) if type(attributes) is dict else parts
