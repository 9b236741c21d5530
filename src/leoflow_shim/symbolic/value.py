"""A run-time value: a readable expression, where it comes from, and what it would be under the pins.

That last, the shadow, is worked out eagerly beside the real code and never shown. Only `need` reveals
it, and then records what was assumed.
"""

from __future__ import annotations

import copy
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NoReturn

from leoflow_shim.core.call_chains import Chain
from leoflow_shim.core.mutators import COLLECTION_MUTATORS
from leoflow_shim.core.problems import blame_package
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import (
    Source,
    settle_inside_try,
    speculating,
    warn_of_effect,
)
from leoflow_shim.symbolic.call_pins import arguments_text, follow, pin_of
from leoflow_shim.symbolic.changed import tainted
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.hooks import hooks
from leoflow_shim.symbolic.outcomes import may_raise
from leoflow_shim.symbolic.shadows import Shadowing
from leoflow_shim.symbolic.state import CONTAINERS, IMMUTABLE, UNKNOWN, Opaque, Symbolic, ValueState
from leoflow_shim.symbolic.text import call_text, shorten, text_of

MUTATORS = COLLECTION_MUTATORS | {"__setitem__", "__delitem__", "__setattr__"}
PATH_WRITES = frozenset({"mkdir", "rmdir", "touch", "unlink", "write_text", "write_bytes"})
# These compare and hash what they are handed for their own bookkeeping, never for the DAG's shape.
_INTROSPECTING_MODULES = frozenset({"typing", "dataclasses", "inspect", "enum", "functools", "types"})


class RuntimeValue(Symbolic):
    """Stands for a value that only a run knows, such as an environment variable or the clock.

    An operation on it gives another run-time value, or goes through `need`. Every public attribute belongs
    to the value that it stands for.
    """

    __slots__ = ()

    def __init__(self, state: ValueState) -> None:
        state.text = shorten(state.text)
        object.__setattr__(self, "_leo", state)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name.endswith("__") and name not in ("__name__", "__version__"):
            raise AttributeError(name)
        return self._leo_attribute(name)

    def _leo_attribute(self, name: str) -> Any:
        """Also for a name that this class has itself, such as `__doc__`."""
        state = self._leo
        chain = state.chain and state.chain.attribute(name)
        owner = self
        if state.before_pin and (pin_of(chain) or not hasattr(state.shadow, name)):
            owner = _without_pin(state)
        result = derive(f"{text_of(self, atom=True)}.{name}", getattr, owner, name, deep=False)
        _continue(result, chain)
        result._leo.parent, result._leo.attribute = self._leo, name
        return result

    def __getitem__(self, key: object) -> Any:
        result = derive(
            f"{text_of(self, atom=True)}[{text_of(key)}]", operator.getitem, self, key, deep=False
        )
        result._leo.parent = self._leo
        _continue(result, self._leo.chain and self._leo.chain.item(text_of(key)))
        if not isinstance(key, slice):
            settle_inside_try(result._leo.text, result._leo.sources, None)
        return result

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        state = self._leo
        if state.chosen:
            return need(self)(*args, **kwargs)
        if state.parent and state.attribute in MUTATORS:
            return _mutate(state.parent, state.attribute, *args, **kwargs)
        if state.attribute in PATH_WRITES and all(source.kind != "import" for source in state.sources):
            warn_of_effect(call_text(state.text, args, kwargs), "writes to a file")
        callee = _without_pin(state) if state.before_pin else self
        changes = _is_unseen_code(callee._leo) or _is_method_of_changeable(state)
        chain = state.chain and state.chain.call(arguments_text(args, kwargs))
        result = derive_call(text_of(self, atom=True), callee, args, kwargs, changes=changes)
        _continue(result, chain)
        if state.attribute == "execute" and state.parent and state.parent.chain:
            state.parent.chain = state.parent.chain.after_query(arguments_text(args, kwargs))
        if state.parent and _is_unseen_code(callee._leo):
            result._leo.may_change = (state.parent,)
        return result

    def __setitem__(self, key: object, value: object) -> None:
        _mutate(self._leo, "__setitem__", key, value)

    def __delitem__(self, key: object) -> None:
        _mutate(self._leo, "__delitem__", key)

    def __setattr__(self, name: str, value: object) -> None:
        _mutate(self._leo, "__setattr__", name, value)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (hooks.base_class(self),)

    def __enter__(self) -> Any:
        manager = _without_pin(self._leo) if self._leo.before_pin else self
        entered = derive(self._leo.text, lambda manager: manager.__enter__(), manager)
        _continue(entered, self._leo.chain)
        hooks.entered(self)
        return entered

    def __exit__(self, *raised: object) -> None:
        hooks.left(self)

    def __dir__(self) -> list[str]:
        return dir(need(self, "`dir`"))

    def __copy__(self) -> RuntimeValue:
        return _copied(self, copy.copy)

    def __deepcopy__(self, memo: object) -> RuntimeValue:
        return _copied(self, copy.deepcopy)

    def __bool__(self) -> bool:
        return self._leo.nonempty or self._leo.definition or bool(need(self, "a condition"))

    def __len__(self) -> int:
        return len(need(self, "a length"))

    def __index__(self) -> int:
        return operator.index(need(self, "a count or an index"))

    def __contains__(self, item: object) -> bool:
        return item in need(self, "a condition")

    def __iter__(self) -> Iterator[Any]:
        items: Iterable[Any] = need(self, "a loop")
        if self._leo.chosen:
            return iter(items)
        if isinstance(items, list | tuple | str):
            text = text_of(self, atom=True)
        else:
            text = f"list({self._leo.text})"
        parts = []
        for index, item in enumerate(items):
            parts.append(_part(self._leo, f"{text}[{index}]", item))
        return iter(parts)

    def __reversed__(self) -> Iterator[Any]:
        return iter([*self][::-1])

    def __hash__(self) -> int:
        if self._leo.definition:
            return hash(self._leo.text)
        if _introspected():
            return id(self)
        return hash(need(self, "a dict or set look-up"))

    def __eq__(self, other: object) -> Any:
        same = same_definition(self, other)
        if same is not None:
            return same
        if _introspected():
            return self is other
        return binary("==", operator.eq, self, other)

    def __ne__(self, other: object) -> Any:
        same = same_definition(self, other)
        if same is not None:
            return not same
        if _introspected():
            return self is not other
        return binary("!=", operator.ne, self, other)

    def __repr__(self) -> str:
        if _introspected():
            return self._leo.text
        raise Opaque(self._leo.sources)

    def __str__(self) -> str:
        # An enum with `str` mixed in makes its values so.
        if sys._getframe(1).f_globals.get("__name__") == "enum":
            return str(need(self, "an enum's value"))
        if _introspected():
            return self._leo.text
        raise Opaque(self._leo.sources)

    def __format__(self, spec: str) -> str:
        raise Opaque(self._leo.sources)

    def __rshift__(self, other: object) -> NoReturn:
        refuse_as_structure(self)

    __lshift__ = __rrshift__ = __rlshift__ = __rshift__


def _without_pin(state: ValueState) -> RuntimeValue:
    """A pin is plain data, and says nothing of the real object's methods."""
    return RuntimeValue(replace(state, sources=state.before_pin, shadow=UNKNOWN, before_pin=frozenset()))


def _continue(result: RuntimeValue, chain: Chain | None) -> None:
    if chain and result._leo.shadow is UNKNOWN:
        follow(result._leo, chain)


def same_definition(one: RuntimeValue, other: object) -> bool | None:
    """None unless the first is a definition, and the other is one too or is known."""
    if not one._leo.definition:
        return None
    if not isinstance(other, RuntimeValue):
        return False
    if not other._leo.definition:
        return None
    return one._leo.text == other._leo.text


def _is_unseen_code(callee: ValueState) -> bool:
    return any(source.kind in ("import", "effect") for source in callee.sources)


def _is_method_of_changeable(callee: ValueState) -> bool:
    """Such as a buffer or a parser. Collections are changed only by their well-known methods."""
    owner = callee.parent
    if owner is None:
        return False
    if not callee.attribute or owner.shadow is UNKNOWN:
        return owner.changed
    return not isinstance(owner.shadow, IMMUTABLE + CONTAINERS)


def _introspected() -> bool:
    caller = sys._getframe(2)
    looks_up_member = caller.f_code.co_qualname in ("EnumType.__getitem__", "EnumType.__contains__")
    return caller.f_globals.get("__name__") in _INTROSPECTING_MODULES and not looks_up_member


def _copied(value: RuntimeValue, copier: Callable[[Any], Any]) -> RuntimeValue:
    """A change to the copy must not show in the original."""
    if type(value) is not RuntimeValue:
        return value
    shadow = value._leo.shadow
    if value._leo.chosen:
        # The items of a chosen collection may be tasks, which stay the same ones.
        copier = copy.copy
    if isinstance(shadow, CONTAINERS):
        shadow = copier(shadow)
    return RuntimeValue(
        replace(value._leo, shadow=shadow, parent=None, borrowed=(), calls=list(value._leo.calls))
    )


def refuse_as_structure(value: RuntimeValue) -> NoReturn:
    packages = sorted(source.name for source in value._leo.sources if source.kind == "import")
    session.stop(
        "opaque-structure",
        f"`{value._leo.text}` is wired like a task, but what it is can't be known when compiling",
        "build the task with an operator class or `@task`; if a package builds it, list that package "
        "under `real_imports:` in leoflow.yaml",
        **blame_package(packages[0] if packages else None),
    )


def binary(symbol: str, function: Callable[[Any, Any], Any], left: object, right: object) -> RuntimeValue:
    result = derive(f"{text_of(left, atom=True)} {symbol} {text_of(right, atom=True)}", function, left, right)
    result._leo.atomic = False
    if symbol in "+|":
        result._leo.carried = (left, right)
    if _is_unseen_code(result._leo):
        hooks.after_call(result._leo, None, (left, right), False)
    return result


def _add_operators() -> None:
    def forward(symbol: str, function: Callable[..., object]) -> Callable[..., RuntimeValue]:
        return lambda self, other: binary(symbol, function, self, other)

    def reflected(symbol: str, function: Callable[..., object]) -> Callable[..., RuntimeValue]:
        return lambda self, other: binary(symbol, function, other, self)

    def unary(symbol: str, function: Callable[..., object]) -> Callable[..., RuntimeValue]:
        return lambda self: derive(f"({symbol}{text_of(self, atom=True)})", function, self)

    arithmetic = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
    for name, symbol in {**arithmetic, "pow": "**", "or": "|", "and": "&", "xor": "^"}.items():
        setattr(RuntimeValue, f"__{name}__", forward(symbol, getattr(operator, f"__{name}__")))
        setattr(RuntimeValue, f"__r{name}__", reflected(symbol, getattr(operator, f"__{name}__")))
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
        setattr(RuntimeValue, f"__{name}__", forward(symbol, getattr(operator, name)))
    for name, symbol in {"neg": "-", "pos": "+", "invert": "~"}.items():
        setattr(RuntimeValue, f"__{name}__", unary(symbol, getattr(operator, name)))


_add_operators()


def derive(
    text: str, function: Callable[..., object], *operands: object, deep: bool = True, quiet: bool = False
) -> RuntimeValue:
    """The result of a function of operands among which are run-time values.

    If `quiet`, it stands for nothing that the file does, and so can't raise.
    """
    shadowing = Shadowing()
    shadows = [shadowing.of(operand, deep) for operand in operands]
    inherited = shadowing.failure
    state = shadowing.state(text, lambda: function(*shadows))
    if state.failure is not inherited and state.failure:
        keep_error_symbolic(state.failure, state.text, state.sources)
        settle_inside_try(state.text, state.sources, state.failure)
    elif state.shadow is UNKNOWN and not (state.failure or quiet or speculating):
        may_raise(state.text)
    return RuntimeValue(state)


def keep_error_symbolic(error: Exception, text: str, sources: frozenset[Source]) -> None:
    """Its text may quote a pin, and a handler may pass that on."""
    tainted[id(error)] = (error, RuntimeValue(ValueState(f"<the exception of {text}>", sources, error)))


def _call_on_shadows(function: Any, args: tuple[object, ...], kwargs: dict[str, Any]) -> Any:
    # Some of its methods, such as `is_past`, read the real clock.
    if type(getattr(function, "__self__", None)).__module__.startswith("pendulum."):
        function = hooks.guarded(function)
    return function(*args, **kwargs)


def derive_call(
    name: str, function: object, args: tuple[object, ...], kwargs: dict[str, Any], *, changes: bool = False
) -> RuntimeValue:
    """With `changes`, the call may change its arguments, and the object that it is a method of."""
    result = derive(call_text(name, args, kwargs), _call_on_shadows, function, args, kwargs)
    hooks.after_call(result._leo, function, (*args, *kwargs.values()), changes)
    return result


def unknown(text: str, source: Source, *operands: object, shadow: object = UNKNOWN) -> RuntimeValue:
    """A value from a source of its own, which may have been given other run-time values."""
    shadowing = Shadowing()
    shadowing.of(operands, deep=True)
    return RuntimeValue(
        ValueState(text, shadowing.sources | {source}, shadow, inside=shadowing.inside, made_from=operands)
    )


def _part(whole: ValueState, text: str, item: object) -> RuntimeValue:
    shadowing = Shadowing()
    shadowing.sources = whole.sources
    state = shadowing.state(text, lambda: item)
    state.parent = whole
    return RuntimeValue(state)


def borrowing(value: RuntimeValue, *candidates: object) -> RuntimeValue:
    value._leo.borrowed = tuple(item for item in candidates if isinstance(item, list | dict | set))
    return value


def _with_parents(state: ValueState | None) -> Iterator[ValueState]:
    while state:
        yield state
        state = state.parent


def _mutate(state: ValueState, method: str, /, *args: object, **kwargs: object) -> Any:
    """Change the shadow in place, so that every alias sees it, and say so in the text."""
    receiver = RuntimeValue(state)
    if state.chosen:
        return getattr(need(receiver), method)(*args, **kwargs)
    change = call_text(method.strip("_"), args, kwargs)
    shadowing = Shadowing()
    target = shadowing.of(receiver, deep=False)
    shadow_args, shadow_kwargs = shadowing.of((args, kwargs), deep=True)
    for whole in _with_parents(state):
        for lent in whole.borrowed:
            # The shadow is the collection itself, which is changed only if the pins select it.
            text = f"{text_of(lent)} after {text_of(receiver, atom=True)}.{change}"
            tainted[id(lent)] = (lent, RuntimeValue(ValueState(text, shadowing.sources, lent, atomic=False)))
    outcome = shadowing.state(
        f"{text_of(receiver, atom=True)}.{change}",
        lambda: getattr(target, method)(*shadow_args, **shadow_kwargs),
    )
    if _is_unseen_code(state):
        held = [whole.carried for whole in _with_parents(state)]
        hooks.after_call(outcome, None, (*args, *kwargs.values(), *held), True)
    receiver_text = state.text
    for affected in _with_parents(state):
        # Which part of it was changed.
        path = receiver_text.removeprefix(f"({affected.text})").removeprefix(affected.text).lstrip(".")
        affected.text = shorten(f"{affected.text} after {path}{'.' * bool(path)}{change}")
        affected.assigned = True
        affected.made_from += (args, kwargs)
        affected.atomic = False
        affected.sources |= outcome.sources
        if not _is_unseen_code(state):
            affected.carried += (args, kwargs)
        affected.inside += outcome.inside
        affected.changed = True
        if outcome.shadow is UNKNOWN:
            affected.shadow, affected.failure = UNKNOWN, outcome.failure
    return RuntimeValue(outcome)
