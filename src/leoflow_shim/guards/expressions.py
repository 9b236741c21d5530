"""The small functions that rewritten expressions call, so that run-time values flow through syntax."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, MutableSequence
from typing import Any

from leoflow_shim.api.wiring import Wirable
from leoflow_shim.core.session import session
from leoflow_shim.guards import calls, newer_members
from leoflow_shim.guards.attributes import assigned_to, attribute, unknown_members
from leoflow_shim.guards.foreign import base_class, decorate
from leoflow_shim.guards.handlers import exception_classes, managing
from leoflow_shim.guards.hidden import without_address
from leoflow_shim.guards.library import is_logging
from leoflow_shim.guards.logic import (
    boolean,
    condition,
    conditional,
    identity,
    left_operand,
    membership,
    negation,
    otherwise,
)
from leoflow_shim.guards.pinned_functions import calls_to_pin, returned
from leoflow_shim.guards.raising import passing
from leoflow_shim.guards.revealed import captured, enum_members, enum_value, secret_literal, subject
from leoflow_shim.guards.unmade import check_discarded, enter_block, leave_block
from leoflow_shim.symbolic.assumptions import Source, settle_inside_try
from leoflow_shim.symbolic.changed import current, holds, holds_runtime, tainted
from leoflow_shim.symbolic.concrete import opened
from leoflow_shim.symbolic.history import note_change
from leoflow_shim.symbolic.hooks import hooks
from leoflow_shim.symbolic.ordering import ordered, with_sets_arranged
from leoflow_shim.symbolic.shadows import is_knowable
from leoflow_shim.symbolic.state import Opaque, ValueState
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue, binary, derive, unknown

_CONVERSIONS: dict[int, Callable[[Any], Any]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


def _format(parts: tuple[Any, ...]) -> str:
    def field(value: Any, conversion: int, spec: str) -> str:
        return format(_CONVERSIONS[conversion](value) if conversion in _CONVERSIONS else value, spec)

    return "".join(part if type(part) is str else field(*part) for part in parts)


def _fstring_text(parts: tuple[Any, ...]) -> str:
    def shown(part: Any) -> str:
        if type(part) is not str and isinstance(part[0], str | int | float) and type(part[2]) is str:
            part = _format((part,))
        if type(part) is str:
            return part.replace("{", "{{").replace("}", "}}")
        value, conversion, spec = part
        spec = f"{{{text_of(spec)}}}" if isinstance(spec, RuntimeValue) else spec
        converted = f"!{chr(conversion)}" if conversion in _CONVERSIONS else ""
        return f"{{{text_of(value)}{converted}{spec and ':'}{spec}}}"

    return 'f"' + "".join(map(shown, parts)) + '"'


def fstring(*parts: Any) -> Any:
    """Each part is literal text, or a value with its conversion and format."""
    if not holds_runtime(parts):
        try:
            return without_address(_format(with_sets_arranged(parts)), lambda: _fstring_text(parts))
        except Opaque as opaque:
            return RuntimeValue(ValueState(_fstring_text(parts), opaque.sources))
        except TypeError:
            # An object's own `__str__` may have given a run-time value.
            parts = tuple(
                part if type(part) is str else (calls.guarded(str)(part[0]), *part[1:]) for part in parts
            )
            if not holds_runtime(parts):
                raise
    result = derive(_fstring_text(parts), _format, parts, quiet=True)
    # If working it out fails under the pins, whoever tests it must hear of that.
    result._leo.nonempty = not result._leo.failure and any(type(part) is str and part for part in parts)
    return result


def modulo(left: Any, right: Any) -> Any:
    if holds_runtime((left, right)):
        return binary("%", operator.mod, left, right)

    def text() -> str:
        return f"{text_of(left)} % {text_of(right)}"

    try:
        return without_address(left % with_sets_arranged(right), text)
    except Opaque as opaque:
        return RuntimeValue(ValueState(text(), opaque.sources, atomic=False))


def represented(text: Any) -> Any:
    """Python refuses a `__repr__` that gives no `str`, so the guard around its caller must take over."""
    if isinstance(text, RuntimeValue):
        raise Opaque(text._leo.sources)
    return text


def add_in_place(left: Any, right: Any) -> Any:
    """`+=` changes a list for all who hold it."""
    if type(left) is list and isinstance(current(right), RuntimeValue) and current(left) is left:
        tainted[id(left)] = (left, binary("+", operator.add, left.copy(), right))
        return current(left)
    left = current(left)
    if isinstance(left, RuntimeValue) and isinstance(left._leo.shadow, list) and not left._leo.chosen:
        left.extend(right)
        return left
    left += ordered(right) if isinstance(left, MutableSequence) else current(right)
    return left


def added(right: Any) -> Any:
    """What `+=` adds to an attribute or an item. Only a list takes a set so, and then in its order."""
    return ordered(right)


def or_in_place(left: Any, right: Any) -> Any:
    """`|=` changes a dict for all who hold it."""
    left = current(left)
    if type(left) is dict and isinstance(current(right), RuntimeValue) and not is_knowable(right):
        tainted[id(left)] = (left, binary("|", operator.or_, left.copy(), right))
        return current(left)
    if isinstance(left, RuntimeValue) and isinstance(left._leo.shadow, dict | set):
        left.update(right)
        return left
    left |= opened(right, "a dict's keys") if type(left) is dict else right
    return left


def dictionary(*entries: tuple[Any, ...]) -> Any:
    """A dict display. An entry is a key and a value, or a mapping to unpack."""

    def build(*heads: Any) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        for head, entry in zip(heads, entries, strict=True):
            result.update({head: entry[1]} if len(entry) == 2 else {**opened(head, "a dict's keys")})
        return result

    heads = [current(entry[0]) for entry in entries]
    if not any(isinstance(head, RuntimeValue) for head in heads) or holds(entries, Wirable):
        return build(*heads)
    shown = [
        ": ".join(map(text_of, entry)) if len(entry) == 2 else f"**{text_of(entry[0])}" for entry in entries
    ]
    return derive(f"{{{', '.join(shown)}}}", build, *heads, deep=False, quiet=True)


def set_display(*items: Any) -> Any:
    """A set can't be built of values that can't be hashed yet."""
    if not holds_runtime(items) or is_knowable(items):
        return set(items)
    return derive(f"{{{', '.join(sorted(map(text_of, items)))}}}", set, items, quiet=True)


def unpacked(value: Any, count: int) -> Any:
    def exactly(iterable: Any) -> list[Any]:
        if len(items := list(iterable)) != count:
            raise ValueError(f"expected {count} values to unpack, got {len(items)}")
        return items

    value = current(value)
    if not isinstance(value, RuntimeValue):
        return ordered(value)
    items = derive(text_of(value, atom=True), exactly, value, deep=False)
    settle_inside_try(items._leo.text, items._leo.sources, None)
    return [items[index] for index in range(count)]


def discarded(result: Any) -> None:
    """A call that wasn't made, and whose result isn't used, was there for what it does."""
    if isinstance(result, RuntimeValue):
        check_discarded(result)
        for state in result._leo.may_change:
            method = result._leo.text.removeprefix(state.text).partition("(")[0]
            if not is_logging(state.text + method):
                note_change(state, result._leo.text)
                state.made_from += result._leo.made_from


def decorator(function: Any) -> Any:
    if not isinstance(function, RuntimeValue) or function._leo.chosen:
        return function
    return lambda definition: decorate(function, definition)


def members(function: Any, owner: Any) -> Any:
    """`vars(owner)`"""
    if function is vars and isinstance(unknown_members(current(owner)), RuntimeValue):
        return attribute(owner, "__dict__")
    return calls.guarded(function)(owner)


def raised(error: Any) -> Any:
    return RuntimeError(error._leo.text) if isinstance(error, RuntimeValue) else error


def module_name(name: str) -> Any:
    """Airflow names a DAG file's module after a digest of its absolute path."""
    in_dag_file = sys._getframe(1).f_code.co_filename == session.file
    return unknown("__name__", Source("host", "the DAG file's absolute path")) if in_dag_file else name


def install_hooks() -> None:
    hooks.guarded, hooks.after_call, hooks.base_class = calls.guarded, calls.after_call, base_class
    hooks.entered, hooks.left = enter_block, leave_block
    hooks.calls_to_pin = calls_to_pin


GUARDS: dict[str, Callable[..., Any]] = {
    "call": calls.guarded,
    "attribute": attribute,
    "assigned_to": assigned_to,
    "reading_newer": newer_members.reading,
    "assigning_newer": newer_members.assigning,
    "ordered": ordered,
    "current": current,
    "passing": passing,
    "returned": returned,
    "add_in_place": add_in_place,
    "represented": represented,
    "or_in_place": or_in_place,
    "keywords": lambda mapping: opened(mapping, "the names of arguments"),
    **{
        guard.__name__: guard
        for guard in (
            *(fstring, modulo, left_operand, boolean, condition, otherwise, conditional, negation, identity),
            *(membership, dictionary, unpacked, discarded, decorator, exception_classes, raised, module_name),
            *(
                added,
                members,
                secret_literal,
                set_display,
                managing,
                subject,
                captured,
                enum_value,
                enum_members,
            ),
        )
    },
}
