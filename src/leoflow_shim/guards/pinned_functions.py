"""The project's own functions whose result is pinned, and those whose pin an error may propose."""

from __future__ import annotations

import inspect
import sys
import types
from typing import Any

from leoflow_shim.core.call_chains import Chain
from leoflow_shim.core.session import session
from leoflow_shim.guards.function_uses import uses_of
from leoflow_shim.guards.handover import hand_over
from leoflow_shim.guards.ownership import is_ours
from leoflow_shim.guards.reach import READ_ONLY, Reach
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.call_pins import arguments_text, follow, pin_of, unpinned_calls
from leoflow_shim.symbolic.state import ValueState
from leoflow_shim.symbolic.text import call_text, module_of
from leoflow_shim.symbolic.value import RuntimeValue, unknown


def _name_of(function: Any) -> str:
    return f"{module_of(function)}.{getattr(function, '__qualname__', '')}"


def may_be_pinned(function: Any) -> bool:
    pins = session.pins.get("calls")
    if not pins or isinstance(function, RuntimeValue | type):
        return False
    if getattr(function, "__module__", None) not in session.module_names:
        return False
    name = _name_of(function)
    return any(key.partition("(")[0] == name for key in pins)


def call_pinned(function: Any, unpinned: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The function isn't run, so whatever it would change is unknown from here on."""
    name = _name_of(function)
    chain = Chain.named(name).call(arguments_text(args, kwargs))
    if pin_of(chain) is None:
        return unpinned(*args, **kwargs)
    source = Source("effect", f"`{name}`, which is pinned and so isn't run")
    code = function if isinstance(function, types.MethodType) else inspect.unwrap(function)
    result = unknown(call_text(name, args, kwargs), source, code, args, kwargs)
    hand_over(result._leo, (code, *args, *kwargs.values()), changes=False, trusting=True)
    follow(result._leo, chain)
    return result


def returned(value: Any) -> Any:
    """What a function with no parameters returns. Its name makes a better pin than the calls inside it."""
    if type(value) is RuntimeValue and value._leo.chain:
        value._leo.returned_by = _function_running(sys._getframe(1))
    return value


def _function_running(frame: types.FrameType) -> Any:
    function = frame.f_globals.get(frame.f_code.co_qualname)
    if isinstance(function, RuntimeValue) or not callable(function) or not is_ours(function):
        return None
    function = inspect.unwrap(function)
    return function if getattr(function, "__code__", None) is frame.f_code else None


def _only_computes(function: Any) -> bool:
    if function is None or not uses_of(function.__code__, function.__code__.co_filename).returns:
        return False
    reach = Reach((function,), READ_ONLY, "graph")
    return not (reach.changes_graph or reach.makes_task or reach.wires)


def _enclosing_function() -> Any:
    """The project's function that is running, apart from its comprehensions."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame is not None:
        code = frame.f_code
        loaded = session.files.get(code.co_filename)
        if loaded and loaded.in_project and not code.co_name.endswith(("comp>", "expr>")):
            return _function_running(frame)
        frame = frame.f_back
    return None


def _entry_for(state: ValueState, form: object) -> tuple[str, object]:
    if _only_computes(state.returned_by):
        return _name_of(state.returned_by), form
    assert state.chain
    data = state.chain.data
    if data is None or pin_of(data):
        return state.chain.key, form
    if state.chain.exact.removeprefix(data.exact).startswith(("['", ".get(", ".items(", ".keys(")):
        return data.key, {"...": "..."}
    return data.key, "..."


def calls_to_pin(value: object, is_looped: bool) -> dict[str, object]:
    """The keys under `compile.calls` that would make the value known, each with what is known of its form."""
    entries = {}
    for state in unpinned_calls(value):
        is_list = is_looped and isinstance(value, RuntimeValue) and value._leo is state
        key, form = _entry_for(state, ["..."] if is_list else "...")
        entries[key] = form
    function = _enclosing_function()
    if _only_computes(function) and not (entries and inspect.signature(function).parameters):
        return {_name_of(function): "..."}
    return entries
