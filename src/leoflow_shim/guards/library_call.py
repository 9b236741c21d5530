"""One call of the standard library, or of another library that is really imported."""

from __future__ import annotations

import traceback
import types
from collections.abc import Iterator, KeysView, ValuesView
from typing import Any

from leoflow_shim.core.call_chains import Chain
from leoflow_shim.core.session import session
from leoflow_shim.guards import callbacks, library
from leoflow_shim.guards.hidden import call_watched, without_address
from leoflow_shim.symbolic.assumptions import Source, assume, settle_inside_try, warn_of_effect
from leoflow_shim.symbolic.call_pins import arguments_text, follow
from leoflow_shim.symbolic.changed import current, holds_runtime
from leoflow_shim.symbolic.clock import pinned_time, reading_at
from leoflow_shim.symbolic.concrete import opened
from leoflow_shim.symbolic.environment import environ, side_effect
from leoflow_shim.symbolic.files import SideEffect, disk
from leoflow_shim.symbolic.hooks import hooks
from leoflow_shim.symbolic.ordering import is_unordered, ordered, with_sets_arranged
from leoflow_shim.symbolic.outcomes import may_raise
from leoflow_shim.symbolic.readings import collecting, under_way
from leoflow_shim.symbolic.shadows import is_knowable, sources_of
from leoflow_shim.symbolic.state import CONTAINERS, IMMUTABLE, UNKNOWN, Opaque, ValueState
from leoflow_shim.symbolic.text import Call, call_text, name_of, note_call
from leoflow_shim.symbolic.value import RuntimeValue, derive, derive_call, keep_error_symbolic, unknown

# What these are handed isn't plain data, so it is their own result that can be pinned.
_READING_OBJECTS = ("load", "safe_load", "reader", "DictReader")
_GIVING_TEXT = ("repr", "ascii", "format", "format_map", "pformat", "dumps")


class LibraryCall:
    """It is made if all that goes in is known and it reads nothing else; otherwise it gives a run-time value.

    The library never sees a pin except to work out a shadow, so none can come out of it in clear.
    """

    def __init__(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs
        self.package, self.name, self.receiver = library.identify(function)

    def result(self) -> Any:
        if source := library.source_of(self.package, self.name, self.receiver, self.args, self.kwargs):
            return self._unknowable(source)
        if library.is_output(self.package, self.name, self.receiver, self.kwargs):
            return None
        if type(self.function) is types.MethodDescriptorType and self.args:
            # As `str.upper(text)` is `text.upper()`.
            owner = current(self.args[0])
            if isinstance(owner, RuntimeValue):
                return getattr(owner, self.name)(*self.args[1:], **self.kwargs)
            return LibraryCall(self.function.__get__(owner), self.args[1:], self.kwargs).result()
        self._prepare_arguments()
        if isinstance(receiver := current(self.receiver), RuntimeValue):
            return getattr(receiver, self.name)(*self.args, **self.kwargs)
        if library.reads_local_zone(self.package, self.name, self.receiver, self.args, self.kwargs):
            return self._in_local_zone()
        if self.name == "__iter__" and is_unordered(self.receiver):
            return iter(ordered(self.receiver))
        if self.name == "pop" and is_unordered(self.receiver):
            self.receiver.remove(first := ordered(self.receiver)[0])
            return first
        if self._depends_on_runtime():
            return self._symbolic()
        if self.package == "re" and self.name in ("sub", "subn") and any(map(callable, self.args[:2])):
            return callbacks.substitute(self.function, self.args, self.kwargs, at=int(self.receiver is None))
        return self._made()

    @property
    def _text(self) -> str:
        return call_text(name_of(self.function), self.args, self.kwargs)

    def _follow(self, result: RuntimeValue) -> None:
        name = name_of(self.function)
        if self.package == "random":
            name = f"random.{self.name}"
        follow(result._leo, Chain.named(name).call(arguments_text(self.args, self.kwargs)))

    @property
    def _given(self) -> tuple[Any, ...]:
        return (*self.args, *self.kwargs.values())

    @property
    def _only_holds(self) -> bool:
        """It stores or passes on what it is given, so run-time values can go through it as they are."""
        return isinstance(self.receiver, CONTAINERS) or self.package in library.STRUCTURAL_PACKAGES

    @property
    def _is_pure(self) -> bool:
        if self.package == "builtins" and self.receiver is None:
            return self.name in library.PURE_BUILTINS
        if self.receiver is None or isinstance(self.receiver, IMMUTABLE):
            return self.package in (*library.PURE_PACKAGES, "logging") or self.receiver is not None
        return self.package in library.PURE_RECEIVERS

    def _prepare_arguments(self) -> None:
        if type(current(self.receiver)) is dict and self.name == "update":
            self.args = tuple(opened(value, "a dict's keys") for value in self.args)
        if self.name == "map" and self.args:
            self.args = (hooks.guarded(self.args[0]), *self.args[1:])
        self.args = tuple(map(self._prepared, self.args))
        self.kwargs = {key: self._prepared(value) for key, value in self.kwargs.items()}

    def _prepared(self, value: Any) -> Any:
        stores_it = isinstance(self.receiver, list | dict) and self.name not in ("extend", "update")
        if stores_it:
            return value
        value = current(value)
        if self.name in library.CONSUMERS and isinstance(value, Iterator | KeysView | ValuesView):
            return list(value)
        if isinstance(self.receiver, set | frozenset) or self.package in ("copy", "typing", "dataclasses"):
            return value
        if self.package == "builtins" and self.name in library.ORDER_BLIND and "key" not in self.kwargs:
            return value
        if self._only_holds and self.name not in library.SHOWING:
            return with_sets_arranged(value) if is_unordered(value) else value
        return with_sets_arranged(value)

    def _depends_on_runtime(self) -> bool:
        """The arguments are searched last, since a loop may call `len` of a large collection."""
        is_builtin = self.package == "builtins" and self.receiver is None
        if is_builtin and self.name in (*library.COLLECTORS, "bool", "next", "any", "all"):
            return any(isinstance(value, RuntimeValue) for value in self.args[:1])
        if self.package == "builtins" and self.name in library.COMPARING and len(self.args) == 1:
            if not holds_runtime(self._given):
                return False
            # Only what is compared must be known: a dict's keys, or what `key=` picks from each item.
            items, key = self.args[0], self.kwargs.get("key")
            if isinstance(items, CONTAINERS) and not holds_runtime(self.kwargs):
                return holds_runtime([item if key is None else hooks.guarded(key)(item) for item in items])
        if isinstance(self.receiver, dict) and self.name == "get":
            return any(map(_is_beyond_knowing, self.args[:1]))
        return (self._is_pure or not self._only_holds) and holds_runtime(self._given)

    def _symbolic(self) -> RuntimeValue:
        """The call is made on the shadows, if they are known."""
        changes = not self._is_pure and not self._only_holds
        if self.name == "next" and len(self.args) == 1 and under_way and not is_knowable(self.args):
            # The library that is under way would take a StopIteration for the end of its own loop.
            raise Opaque(sources_of(self.args))

        def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            try:
                return call_watched(self.package, self.name, self.function, args, kwargs)
            except SideEffect as effect:
                warn_of_effect(self._text, effect.what)
                raise

        result = derive(self._text, call, self.args, self.kwargs)
        state = result._leo
        hooks.after_call(state, self.function, self._given, changes)
        if self.name in _READING_OBJECTS and state.shadow is UNKNOWN and not state.failure:
            self._follow(result)
        if self.name in library.COLLECTORS and self.name != "len":
            state.carried = (self.args, self.kwargs)
        if self.name in library.CONVERTERS or changes or self.package == "datetime":
            settle_inside_try(state.text, state.sources, None)
        return result

    def _made(self) -> Any:
        with collecting() as read:
            try:
                made = call_watched(self.package, self.name, self.function, self.args, self.kwargs)
            except Opaque as opaque:
                return self._cut_short(opaque)
            except TypeError:
                # Such as `dataclasses.asdict` of what has become a run-time value.
                if self._only_holds and any(isinstance(value, RuntimeValue) for value in self.args):
                    return derive_call(name_of(self.function), self.function, self.args, self.kwargs)
                raise
            except Exception as error:
                if read:
                    assume(frozenset(read), f"the call of `{self.name}`")
                    keep_error_symbolic(error, self._text, frozenset(read))
                raise
        if read:
            result = RuntimeValue(ValueState(self._text, frozenset(read), made))
            hooks.after_call(result._leo, self.function, self._given, not self._is_pure)
            return result
        if self.name in _GIVING_TEXT:
            return without_address(made, lambda: self._text)
        note_call(Call(self.function, self.args, self.kwargs), made)
        return made

    def _cut_short(self, opaque: Opaque) -> RuntimeValue:
        """It met something unknowable, and may have left its receiver and arguments half changed."""
        for frame, _ in traceback.walk_tb(opaque.__traceback__):
            is_projects = frame.f_builtins is session.builtins
            if is_projects and frame.f_code.co_name not in ("__repr__", "__str__", "__format__"):
                raise opaque
        if isinstance(opaque, SideEffect):
            result = side_effect(self._text, opaque.what)
        else:
            result = RuntimeValue(ValueState(self._text, opaque.sources))
            may_raise(result._leo.text)
        hooks.after_call(result._leo, self.function, self._given, not self._is_pure)
        self._follow(result)
        return result

    def _in_local_zone(self) -> RuntimeValue:
        def in_utc(zone: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            # The zone that this process has.
            if zone not in (None, "UTC", "Etc/UTC"):
                raise Opaque(frozenset({Source("host", "the local time zone")}))
            return self.function(*args, **kwargs)

        result = derive(self._text, in_utc, environ.get("TZ"), self.args, self.kwargs)
        return result if result._leo.sources else result._leo.shadow

    def _unknowable(self, source: Source) -> RuntimeValue:
        is_random = self.package == "random" and self.receiver
        text = call_text(f"random.{self.name}", self.args, self.kwargs) if is_random else self._text
        if source.kind == "clock" and (now := pinned_time()):
            result = derive(text, reading_at, now, self.function, self.package, self.args, self.kwargs)
            result._leo.sources |= {source}
            if result._leo.shadow is UNKNOWN:
                self._follow(result)
            return result
        if source.kind == "clock" and not holds_runtime(self._given):
            # Never revealed, but it tells the type and the time zone.
            with disk.unguarded():
                return unknown(text, source, shadow=self.function(*self.args, **self.kwargs))
        if source.kind == "effect":
            result = side_effect(text, source.name, self.args, self.kwargs)
        else:
            result = unknown(text, source, self.args, self.kwargs)
            if source.kind == "host":
                may_raise(text)
        hooks.after_call(result._leo, None, self._given, self.name in ("shuffle", "copyfileobj"))
        self._follow(result)
        return result


def _is_beyond_knowing(value: Any) -> bool:
    return isinstance(value, RuntimeValue) and value._leo.shadow is UNKNOWN and not value._leo.definition
