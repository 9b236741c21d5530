"""The operations that a condition may use. Each has no effect, and gets only plain values."""

from __future__ import annotations

import datetime
import enum
import inspect
import json
import operator
import os
import pathlib
import re
import types
from collections import abc
from collections.abc import Callable
from functools import cache
from typing import Any


class Undecided(Exception):
    """The answer depends on something that isn't known."""


class Other:
    """Any class of a provider or a library. No plain value is an instance of it."""


class Choice(enum.Enum):
    """The base of the enums that conditions describe."""


SCALARS = (type(None), bool, int, float, str, bytes)
TIMES = (datetime.timedelta, datetime.datetime, datetime.date, datetime.time)
COLLECTIONS = (list, tuple, set, frozenset, dict)
_ABSTRACT = (abc.Iterable, abc.Collection, abc.Sequence, abc.Mapping, abc.MutableMapping, abc.Callable)
TYPES: dict[str, Any] = {kind.__name__: kind for kind in (*SCALARS, *TIMES, *COLLECTIONS, *_ABSTRACT)}  # type: ignore[union-attr]
TYPES |= {"other": Other, "FunctionType": types.FunctionType, "LambdaType": types.LambdaType}
TYPES |= {"Container": abc.Container, "Path": pathlib.Path, "PathLike": os.PathLike}

METHODS = frozenset(
    [
        "lower",
        "upper",
        "casefold",
        "strip",
        "lstrip",
        "rstrip",
        "startswith",
        "endswith",
        "split",
        "rsplit",
        "partition",
        "replace",
        "join",
        "count",
        "isdigit",
        "removeprefix",
        "removesuffix",
        "get",
        "keys",
        "values",
        "items",
        "copy",
        "issubset",
        "issuperset",
        "intersection",
        "union",
        "difference",
        "isdisjoint",
        "total_seconds",
    ]
)
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{one.__name__: one for one in (len, int, float, sum, any, all, min, max, abs, sorted)},
    **{f"re.{one.__name__}": one for one in (re.match, re.fullmatch, re.search)},
    "enumerate": lambda items: list(enumerate(items)),
    "json.loads": json.loads,
    "inspect.isgeneratorfunction": inspect.isgeneratorfunction,
}


@cache
def _enum(name: str, is_value: bool, members: tuple[tuple[str, Any], ...]) -> Any:
    mixin = type(members[0][1]) if is_value else None
    return Choice(name, members, type=mixin)  # type: ignore[call-arg]


def _contains(item: Any, items: Any) -> bool:
    # Python's versions differ on this.
    if isinstance(items, type):
        raise Undecided
    return item in items


def _split_into(items: Any, count: int) -> list[Any]:
    if len(list(items)) != count:
        raise ValueError
    return list(items)


def _method(owner: Any, name: str, *args: Any) -> Any:
    if name not in METHODS:
        raise Undecided
    return getattr(owner, name)(*args)


def _attribute(owner: Any, name: str) -> Any:
    # The real enum may have more than its members.
    if isinstance(owner, Choice) and name not in ("name", "value"):
        raise Undecided
    return getattr(owner, name)


OPERATIONS: dict[str, Callable[..., Any]] = {
    **FUNCTIONS,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "==": operator.eq,
    "is": operator.is_,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": _contains,
    "to_list": list,
    "to_tuple": tuple,
    "to_set": set,
    "to_dict": dict,
    "str": str,
    "slice": slice,
    "isinstance": isinstance,
    "callable": callable,
    "hasattr": hasattr,
    "[]": operator.getitem,
    "split_into": _split_into,
    "method": _method,
    "attribute": _attribute,
    "inspect.isfunction": inspect.isfunction,
    "to_duration": lambda amount: datetime.timedelta(microseconds=amount),
    "to_time": lambda time: datetime.datetime.combine(datetime.date.min, time),
    "unpack": lambda mapping: {**mapping},
    "set": lambda *items: set(items),
    "enum": lambda name, is_value, members: _enum(name, is_value, tuple(members.items())),
    "member": lambda choices, value: choices(value),
}
# These don't look at a collection's items, which may therefore be unknown.
SHALLOW = frozenset(
    [
        "len",
        "isinstance",
        "callable",
        "hasattr",
        "inspect.isfunction",
        "attribute",
        "unpack",
        "to_list",
        "to_tuple",
        "split_into",
    ]
)
