"""Where Python itself must see a value, what it passes on is made a run-time value again.

Otherwise a pin that only a `match` or an enum needed would end up in an argument.
"""

from __future__ import annotations

import enum
import os
import sys
from collections.abc import Iterator
from typing import Any

from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import current, tainted
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.shadows import sources_of
from leoflow_shim.symbolic.state import CONTAINERS, ValueState
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue, unknown

_PLAIN_DATA = (str, bytes, int, float, *CONTAINERS)
# By a number that the rewriter gave the statement.
_subjects: dict[int, Any] = {}
# Each secret that became an enum's value, with the run-time value that it came from.
_enum_values: list[tuple[object, RuntimeValue]] = []


def subject(key: int, value: Any) -> Any:
    _subjects[key] = value
    return need(value, "`match`", deep=True)


def captured(key: int, name: str, value: Any) -> Any:
    """What a `case` bound to this name."""
    whole = _subjects[key]
    sources = sources_of(whole)
    if not sources or isinstance(value, RuntimeValue) or any(value is part for part in _known_parts(whole)):
        return value
    return RuntimeValue(ValueState(f"{name} of {text_of(whole, atom=True)}", sources, value, atomic=False))


def _known_parts(value: Any) -> Iterator[object]:
    value = current(value)
    if not sources_of(value):
        yield value
    if isinstance(value, CONTAINERS):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _known_parts(item)


def enum_value(value: Any) -> Any:
    """An enum with `str` or `int` mixed in converts each value as the class is made."""
    known = need(value, "an enum's value")
    if isinstance(value, RuntimeValue) and any(source.is_secret for source in value._leo.sources):
        _enum_values.append((known, value))
    return known


def enum_members(members: Any) -> Any:
    for known, origin in _enum_values if isinstance(members, enum.EnumType) else ():
        for member in members:
            if member.value == known:
                text = f"{members.__name__}({text_of(origin)})"
                tainted[id(member)] = (member, RuntimeValue(ValueState(text, origin._leo.sources, member)))
    _enum_values.clear()
    return members


def secret_literal(text: Any) -> RuntimeValue:
    """Text that is written in a module which may hold secrets."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename not in session.secret_files:
        frame = frame.f_back
    source = Source("files", os.path.relpath(frame.f_code.co_filename, session.root))
    return unknown(f"<text of {source.name}>", source, text, shadow=text)


def hide_names(namespace: Any, before: dict[str, Any], origin: str, sources: frozenset[Source]) -> None:
    """After source that may hold secrets has run: the data that it assigned stays out of the artifact."""
    for name, value in list(namespace.items()):
        if not name.startswith("__") and not (name in before and before[name] is value):
            namespace[name] = _hidden(value, f"{origin}.{name}", sources)


def _hidden(value: Any, text: str, sources: frozenset[Source]) -> Any:
    kind = type(value)
    if kind is RuntimeValue and value._leo.text.startswith("<text of "):
        value._leo.text = text
    if kind is not bool and issubclass(kind, _PLAIN_DATA):
        return RuntimeValue(ValueState(text, sources, value))
    if issubclass(kind, type) and value.__module__ in session.module_names:
        if isinstance(value, enum.EnumType):
            for member in value:  # type: ignore[var-annotated]
                tainted[id(member)] = (
                    member,
                    RuntimeValue(ValueState(f"{text}.{member.name}", sources, member)),
                )
            return value
        for name, member in list(vars(value).items()):
            if not name.startswith("_") and issubclass(type(member), _PLAIN_DATA):
                setattr(value, name, _hidden(member, f"{text}.{name}", sources))
    elif kind.__module__ in session.module_names or kind.__module__ in ("types", "argparse"):
        tainted[id(value)] = (value, RuntimeValue(ValueState(text, sources, value)))
    return value
