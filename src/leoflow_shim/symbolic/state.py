"""What is known of a run-time value."""

from __future__ import annotations

import datetime as dt
import decimal
import enum
import fractions
import pathlib
import re
import types
import uuid
from dataclasses import dataclass, field
from typing import Any

from leoflow_shim.core.call_chains import Chain
from leoflow_shim.symbolic.assumptions import (
    Source,
)

UNKNOWN: Any = object()
CONTAINERS = (list, tuple, set, frozenset, dict)
IMMUTABLE = (
    *(str, bytes, int, float, complex, range, slice, type, types.NoneType, types.EllipsisType, enum.Enum),
    *(dt.date, dt.time, dt.timedelta, dt.tzinfo, pathlib.PurePath, re.Pattern, re.Match, uuid.UUID),
    *(decimal.Decimal, fractions.Fraction, types.ModuleType, types.CodeType, types.FrameType),
    *(types.MethodDescriptorType, types.WrapperDescriptorType, types.MemberDescriptorType),
    *(types.GetSetDescriptorType, types.GenericAlias, types.UnionType),
)


class Opaque(BaseException):
    """Library code met something unknowable. The guard around the call makes its result a run-time value."""

    def __init__(self, sources: frozenset[Source]) -> None:
        self.sources = sources


@dataclass(eq=False)
class ValueState:
    """The record behind a `RuntimeValue`. Aliases share it, so a change shows through all of them.

    `text` may be shown to the user. `shadow` may hold a secret, and is `UNKNOWN` if it couldn't be computed.
    """

    text: str
    sources: frozenset[Source]
    shadow: Any = UNKNOWN
    # What computing the shadow raised.
    failure: Exception | None = None
    # The text needs no parentheses inside a larger expression.
    atomic: bool = True
    # The shadow was written in the source and only chosen at run time, so it holds no secret.
    chosen: bool = False
    # An instance of a class that we don't import: of unknown content, but not None.
    instance: bool = False
    # The project's own class that it is an instance or a member of, when that class's base is unknown.
    of_class: Any = None
    # A module, a class or a function, and so true, and equal only to itself.
    definition: bool = False
    # Text with a literal part, so true whatever the rest is.
    nonempty: bool = False
    # The value that this is a part of, and the attribute's name if it is one.
    parent: ValueState | None = None
    attribute: str | None = None
    # Collections that are still inside it, and may hold other tasks' results.
    carried: tuple[object, ...] = ()
    # Tasks' results that went into code that wasn't run, and may have come out in it.
    inside: tuple[Any, ...] = ()
    # Something has been made from it.
    used: bool = False
    changed: bool = False
    # The file's own collections that it may turn out to be, such as a default.
    borrowed: tuple[object, ...] = ()
    # For the result of a call that wasn't made: the callee's path and the arguments.
    call: tuple[str, tuple[Any, ...], dict[str, Any]] | None = None
    # The objects that went into it, as they are now.
    made_from: tuple[object, ...] = ()
    # The file has assigned to a part of it, or changed it by a collection's method.
    assigned: bool = False
    # Calls that weren't made, and were there to change it.
    calls: list[str] = field(default_factory=list)
    # For the result of such a call: the objects that it may have changed.
    may_change: tuple[ValueState, ...] = ()
    # What `compile.calls` would name it, and the sources that such a pin has replaced.
    chain: Chain | None = None
    before_pin: frozenset[Source] = frozenset()
    # The project's function with no parameters that last returned it.
    returned_by: Any = None


class Symbolic:
    """The base of `RuntimeValue`, for the modules that its operations are built on.

    It has one private slot, since every public attribute belongs to the value that it stands for.
    """

    __slots__ = ("_leo",)
    _leo: ValueState
