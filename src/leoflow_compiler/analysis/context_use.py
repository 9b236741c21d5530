"""What the code that a task reaches takes from the context and from Airflow.

The context is followed from wherever Airflow hands it over: a function's parameters and `**kwargs`, an
operator's methods, callbacks and `get_current_context()`. From there it goes through variables, attributes of
`self`, and the arguments and results of the project's functions.
"""

from __future__ import annotations

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from leoflow_artifact.model import Task
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.analysis.callees import Callee, Callees, bind, short_name, signature_of, takes_self
from leoflow_compiler.analysis.function_use import (
    Arguments,
    Bound,
    FunctionUse,
    ImportedUse,
    KeyRead,
    MemberUse,
    function_use,
)
from leoflow_compiler.analysis.held_values import CONTEXT, OPERATOR, Held, result_key, value_under
from leoflow_compiler.loading.code.pieces import Entry, Piece, Reach

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag

_GIVEN_THE_CONTEXT = frozenset(
    {"pre_execute", "post_execute", "on_execute_callback", "on_success_callback", "on_failure_callback"}
    | {"on_retry_callback", "on_skipped_callback"}
)
# These get one argument, and then the keys that they name.
_GIVEN_KEYS = frozenset({"execution_date_fn", "response_check", "response_filter"})
_OPERATOR_HOOKS = frozenset({"execute", "poke", "pre_execute", "post_execute", "choose_branch"})
OBJECT_NAMES = ("ti", "task_instance", "dag_run", "dag")
CONTEXT_NAMES = ("context", "ctx")
# Ends a function that calls itself with ever more arguments.
_MOST_ARGUMENTS = 32


@dataclass(frozen=True)
class ContextUse:
    """Keys that the task supplies by itself, as through `op_kwargs`, are left out with their values."""

    keys: tuple[KeyRead, ...] = ()
    # Of values from the context, of an operator's `self` (as `task`), and of objects such as hooks.
    members: tuple[MemberUse, ...] = ()
    imported: tuple[ImportedUse, ...] = ()
    # Some of the code has the whole context, and so may read more than `keys` shows.
    holds_context: bool = False
    # The task's keyword arguments are known only when it runs, so they may supply any key.
    may_supply_more: bool = False

    def members_of(self, key: str) -> list[MemberUse]:
        """`ti` stands for `task_instance` too."""
        return [use for use in self.members if use.owner.kind == "value" and use.owner.name == key]


class Supplied(NamedTuple):
    """The arguments that a task gives its function."""

    # None if it isn't known.
    positional: int | None = 0
    names: frozenset[str] = frozenset()
    may_be_more: bool = False


def context_use(built: BuiltDag, task: Task) -> ContextUse:
    reach = built.tasks[task.task_id].code
    if not reach.pieces:
        return ContextUse()
    return _use_of(reach, id(reach.links), supplied_by(task))


def main_use(built: BuiltDag, task: Task) -> ContextUse:
    """Of the task's function or its operator's methods, and of what those hand the context to."""
    origin = built.tasks[task.task_id]
    entries = [one for one in origin.code.entries if one.argument in ("python_callable", "operator_class")]
    if not entries:
        return ContextUse()
    reach = replace(origin.code, entries=tuple(entries))
    return _use_of(reach, id(reach.links), supplied_by(task), everywhere=False)


def uses_in(built: BuiltDag) -> Iterator[tuple[Task | None, ContextUse]]:
    """Each task's, and with None the DAG's own."""
    for task in built.dag.tasks:
        yield task, context_use(built, task)
    yield None, dag_context_use(built)


def dag_context_use(built: BuiltDag) -> ContextUse:
    """Of the DAG's own callbacks, macros and filters."""
    return _use_of(built.code, id(built.code.links), Supplied())


def supplied_by(task: Task) -> Supplied:
    given = dict(task.arguments())
    mapping = task.mapping
    names: set[str] = set()
    keywords = given.get("op_kwargs") or {}
    may_be_more = not isinstance(keywords, dict) or tag_of(keywords) is not None
    if not may_be_more:
        names.update(keywords)
    if mapping and mapping.kind == "expand_kwargs":
        may_be_more = True
    elif mapping and task.decorator:
        names.update(mapping.over)
    positional: Json = given.get("op_args") or []
    if tag_of(positional) == "$tuple":
        positional = positional["$tuple"]
    is_mapped = mapping is not None and mapping.kind == "expand" and "op_args" in mapping.over
    count = len(positional) if isinstance(positional, list) and not is_mapped else None
    return Supplied(count, frozenset(names), may_be_more)


@functools.lru_cache(maxsize=2048)
def _use_of(reach: Reach, links_id: int, supplied: Supplied, everywhere: bool = True) -> ContextUse:
    """Reaches compare equal whatever their links, so the links' identity is a part of the key."""
    return _Follower(reach, supplied).follow(everywhere)


class _Follower:
    def __init__(self, reach: Reach, supplied: Supplied) -> None:
        self._reach, self._supplied = reach, supplied
        self._callees = Callees(reach)
        self._operators = {entry.piece for entry in reach.entries if entry.argument == "operator_class"}
        self._pending: list[tuple[Piece, Bound]] = []
        self._uses: dict[tuple[Piece, Bound], FunctionUse] = {}
        # By what a function is handed: its last reading, and what its own calls give.
        self._latest: dict[tuple[Piece, Bound], FunctionUse] = {}
        self._results: dict[tuple[Piece, Bound], dict[str, Held]] = defaultdict(dict)
        self._parameters: list[KeyRead] = []
        # What each class keeps in attributes of `self`; under None, what the operator's classes do.
        self._stored: dict[Piece | None, dict[str, Held]] = defaultdict(dict)

    def follow(self, everywhere: bool) -> ContextUse:
        for entry in self._reach.entries:
            for callee, arguments in self._calls_by_airflow(entry):
                self._call(callee, arguments)
        # Any function may fetch the context, or use what it imports from Airflow.
        for piece in self._reach.pieces if everywhere else ():
            if piece.kind == "function":
                self._call(Callee(piece), Arguments())
        while self._pending:
            while self._pending:
                self._read(*self._pending.pop())
            if any(any(use.returned) for use in self._latest.values()):
                self._pass_results()
        return self._result()

    def _pass_results(self) -> None:
        """Has a function read again if a helper turns out to give it something of Airflow's."""
        for reading, use in self._latest.items():
            results = self._results[reading]
            for call, arguments in use.asks:
                if result_key(call) not in results and (held := self._given_by(call, arguments, reading[0])):
                    results[result_key(call)] = held
                    self._pending.append(reading)

    def _given_by(self, call: ast.Call, arguments: Arguments, caller: Piece) -> Held | None:
        returned: set[Held | None] = set()
        for callee in self._callees.giving_the_result(call, caller):
            use = self._latest.get((callee.piece, self._bound_for(callee, arguments)[0]))
            returned |= use.returned if use else {None}
        return returned.pop() if len(returned) == 1 else None

    def _calls_by_airflow(self, entry: Entry) -> Iterator[tuple[Callee, Arguments]]:
        piece = entry.piece
        if piece in self._operators:
            for method in self._callees.methods.get(piece, ()):
                if short_name(method) in _OPERATOR_HOOKS:
                    yield Callee(method, True), Arguments((CONTEXT,))
                else:
                    yield Callee(method), Arguments(keywords=(("context", CONTEXT),))
            return
        callees = self._callees.methods_named("__call__", [piece])
        callees += self._callees.methods_named("notify", [piece])
        if piece.kind == "function":
            callees.append(Callee(piece, takes_self(piece)))
        for callee in callees:
            if (arguments := self._arguments_for(entry.argument, callee)) is not None:
                yield callee, arguments

    def _arguments_for(self, argument: str, callee: Callee) -> Arguments | None:
        signature = signature_of(callee.piece)
        names = [one.arg for one in [*signature.posonlyargs, *signature.args]]
        if argument == "python_callable":
            count = self._supplied.positional
            return Arguments((None,) * (len(names) if count is None else count), spreads_context=True)
        if argument in ("user_defined_macros", "user_defined_filters"):
            # A template passes these on under their own names.
            return Arguments(
                keywords=tuple((name, value_under(name)) for name in names if name in OBJECT_NAMES)
            )
        if argument in _GIVEN_KEYS:
            return Arguments((None,), spreads_context=True)
        # A callable in a templated field is given `context` and `jinja_env`.
        if argument in _GIVEN_THE_CONTEXT or "jinja_env" in names:
            # `functools.partial` may have filled the parameters before it.
            for name in CONTEXT_NAMES:
                if name in names:
                    return Arguments(keywords=((name, CONTEXT),))
            return Arguments((CONTEXT,))
        return None

    def _call(self, callee: Callee, arguments: Arguments) -> None:
        if len(arguments.positional) > _MOST_ARGUMENTS:
            return
        bound, parameters = self._bound_for(callee, arguments)
        self._parameters += parameters
        self._pending.append((callee.piece, bound))

    def _bound_for(self, callee: Callee, arguments: Arguments) -> tuple[Bound, list[KeyRead]]:
        bound, parameters = bind(callee, arguments)
        if callee.piece.owner in self._operators and takes_self(callee.piece):
            bound["self"] = OPERATOR
        return frozenset(bound.items()), parameters

    def _read(self, piece: Piece, handed: Bound) -> None:
        owner = piece.owner
        family = {owner} if owner not in self._operators else self._operators
        stored = self._stored[None if owner in self._operators else owner] if owner else {}
        bound = handed.union(stored.items(), self._results[piece, handed].items())
        if (piece, bound) in self._uses:
            self._latest[piece, handed] = self._uses[piece, bound]
            return
        use = self._uses[piece, bound] = self._latest[piece, handed] = function_use(piece, bound)
        for call, arguments in use.calls:
            for callee in self._callees.of(call, piece):
                self._call(callee, arguments)
        if owner and use.stored.keys() - stored.keys():
            stored.update(use.stored | stored)
            self._pending += [read for read in self._latest if read[0].owner in family]

    def _result(self) -> ContextUse:
        own = set(self._supplied.names)
        keys = list(self._parameters)
        members: list[MemberUse] = []
        imported: list[ImportedUse] = []
        for use in self._uses.values():
            own |= use.written
            keys += use.keys
            members += use.members
            imported += use.imported
        return ContextUse(
            keys=tuple(read for read in dict.fromkeys(keys) if read.key not in own),
            members=tuple(use for use in dict.fromkeys(members) if use.owner.key not in own),
            imported=tuple(dict.fromkeys(imported)),
            holds_context=any(use.holds_context for use in self._uses.values()),
            may_supply_more=self._supplied.may_be_more,
        )
