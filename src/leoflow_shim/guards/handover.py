"""What becomes of the values that go into a call whose result is a run-time value.

Code that isn't run may change whatever it is handed, and call the project's functions.
"""

from __future__ import annotations

import io
import sys
import types
from collections.abc import Iterator
from typing import Any

from leoflow_shim.api.context import scope
from leoflow_shim.core.problems import blame_package
from leoflow_shim.core.session import session
from leoflow_shim.guards.reach import READ_ONLY, Reach
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import tainted
from leoflow_shim.symbolic.environment import environ
from leoflow_shim.symbolic.state import UNKNOWN, Symbolic, ValueState
from leoflow_shim.symbolic.text import shorten, text_of
from leoflow_shim.symbolic.value import RuntimeValue, derive

# By package, then identity: the project's code that it was handed, and may call on any later occasion.
_kept: dict[str, dict[int, object]] = {}


def keep(receiver: ValueState, code: object) -> None:
    for package in _packages(receiver):
        _kept.setdefault(package, {})[id(code)] = code


def hand_over(call: ValueState, given: tuple[Any, ...], *, changes: bool, trusting: bool = False) -> None:
    """Without `changes`, the callee leaves its arguments as they are, though it reads and writes streams.

    With `trusting`, nothing shows that the project's code among them is called at all.
    """
    depth = 0 if changes else READ_ONLY
    if changes:
        # It may print, and the file may be collecting that.
        given += tuple(stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.StringIO))
    reach = Reach(given, depth, "writes" if trusting else "passes")
    if trusting and reach.writes_parameter:
        reach = Reach(given, depth, "passes")
    if not _is_airflows(call):
        _refuse_uncalled(call, Reach(given, depth, "graph") if reach.code else reach)
    if call.shadow is UNKNOWN and changes:
        call.inside += tuple(reach.results)
    streams = [value for value in map(_shadow_of, given) if isinstance(value, io.IOBase | Iterator)]
    if streams and not changes:
        reach.changeable += Reach(streams, 0, "passes").changeable
    _forget(reach, call)
    if changes:
        _call_kept_code(call)
    for code in reach.code:
        keep(call, code)


def _call_kept_code(call: ValueState) -> None:
    kept = [code for package in _packages(call) for code in _kept.get(package, {}).values()]
    if call.instance:
        # A constructor may fire registered functions, but uses only the classes that it is given.
        kept = [code for code in kept if not isinstance(code, type)]
    # A decorator's options are worked out by calls too, and a class's fields.
    if kept and not _is_airflows(call) and not session.is_defining():
        _refuse_uncalled(call, Reach(kept, READ_ONLY, "graph"))
        _forget(Reach(kept, READ_ONLY, "writes"), call)


def _forget(reach: Reach, call: ValueState) -> None:
    # The texts come first, since each would otherwise hold those of the values inside it.
    texts = [text_of(value) for value in reach.changeable]
    for value, text in zip(reach.changeable, texts, strict=True):
        _taint(value, text, call)
    for holder, name in reach.rebound:
        after = RuntimeValue(
            ValueState(f"{name} after {call.text}", call.sources, atomic=False, inside=call.inside)
        )
        if isinstance(holder, types.CellType):
            holder.cell_contents = after
        elif isinstance(holder, type):
            setattr(holder, name, after)
        else:
            holder[name] = after
    if reach.sets_any_variable:
        environ.forget_all(Source("host", "the whole environment"))


def _shadow_of(value: Any) -> Any:
    return value._leo.shadow if isinstance(value, RuntimeValue) else value


def _packages(call: ValueState) -> list[str]:
    return sorted(source.name for source in call.sources if source.kind == "import")


def _is_airflows(call: ValueState) -> bool:
    """Its notifiers, callbacks and hooks keep a function for later, when no file is loading."""
    return call.text.startswith("airflow.") or (call.of_class is not None and call.of_class._leo_airflows)


def _refuse_uncalled(call: ValueState, reach: Reach) -> None:
    builder = reach.changes_graph
    if reach.results or call.inside:
        builder = builder or reach.wires
    if scope.dags:
        builder = builder or reach.makes_task
    if builder is None:
        return
    help = "call it from a plain loop, over values that are known when compiling"
    package = None
    if packages := _packages(call):
        help += f", or list `{packages[0]}` under `real_imports:` in leoflow.yaml"
        package = packages[0]
    session.stop(
        "opaque-structure",
        f"`{builder}` can build or change a DAG, and is left to a call that isn't made when compiling",
        help,
        **blame_package(package),
    )


def _taint(value: Any, text: str, call: ValueState) -> None:
    """If the call was made on shadows, the value is its own shadow from here on."""
    if id(value) in tainted:
        after = tainted[id(value)][1]
        if not call.text.startswith(f"({after._leo.text})."):
            change = call.text.replace(after._leo.text, "it")
        else:
            change = call.text.removeprefix(f"({after._leo.text}).")
        after._leo.text = shorten(f"{after._leo.text} after {change}")
    else:
        text = f"{text} after {call.text.removeprefix(f'{text}.')}"
        after = RuntimeValue(ValueState(text, frozenset(), value, atomic=False))
        tainted[id(value)] = (value, after)
    state = after._leo
    was_known = state.shadow is not UNKNOWN
    state.sources |= call.sources
    state.inside += call.inside
    # A copy, since its items are about to be hidden.
    state.made_from += (value.copy() if type(value) in (list, dict) else value, *call.made_from)
    state.changed = True
    if call.shadow is UNKNOWN and was_known:
        state.shadow, state.failure = UNKNOWN, call.failure
        _hide_items(value, after)


def _hide_items(collection: Any, whole: Symbolic) -> None:
    """Libraries read items with no guard, so those must turn unknown too."""
    if type(collection) not in (list, dict):
        return
    for key in list(collection) if type(collection) is dict else range(len(collection)):
        collection[key] = derive(f"({whole._leo.text})[{text_of(key)}]", lambda all: all, whole, quiet=True)
