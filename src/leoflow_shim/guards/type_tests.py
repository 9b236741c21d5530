"""`isinstance`, `issubclass` and `callable`, which a value answers only as far as it is known."""

from __future__ import annotations

import datetime as dt
import types
from typing import Any

from leoflow_shim.core.session import session
from leoflow_shim.guards.foreign import Foreign
from leoflow_shim.guards.unknown_classes import UnknownBase
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.shadows import is_knowable
from leoflow_shim.symbolic.value import RuntimeValue, derive_call


def is_instance(value: Any, kinds: Any) -> Any:
    value = current(value)
    if isinstance(value, RuntimeValue):
        state = value._leo
        if any(source.kind == "clock" for source in state.sources) and isinstance(state.shadow, dt.date):
            value = state.shadow
        elif is_knowable(value):
            value = need(value, "`isinstance`")
    if (
        not isinstance(value, RuntimeValue)
        and not _has_unknown(kinds)
        and not isinstance(type(value), UnknownBase)
    ):
        return isinstance(value, kinds)
    answers = [_is_of(value, kind) for kind in _flattened(kinds)]
    if True in answers or None not in answers:
        return True in answers
    return derive_call("isinstance", isinstance, (value, kinds), {})


def is_subclass(kind: Any, parents: Any) -> Any:
    answers = [_derives(kind, parent) for parent in _flattened(parents)]
    if True in answers or None not in answers:
        return True in answers
    # The class itself may be concrete, with only its base unknown.
    shown = kind._leo_unknown() if isinstance(kind, UnknownBase) else kind
    return derive_call("issubclass", issubclass, (shown, parents), {})


def is_callable(value: Any) -> Any:
    value = current(value)
    if not isinstance(value, RuntimeValue) or is_knowable(value):
        return callable(need(value, "`callable`"))
    if value._leo.definition or isinstance(value, Decorated):
        return not (isinstance(value, Foreign) and value._leo_module)
    return derive_call("callable", callable, (value,), {})


def _flattened(kinds: Any) -> list[Any]:
    if isinstance(kinds, types.UnionType):
        kinds = kinds.__args__
    if type(kinds) is not tuple:
        return [kinds]
    return [one for kind in kinds for one in _flattened(kind)]


def _has_unknown(kinds: Any) -> bool:
    return any(isinstance(kind, RuntimeValue | UnknownBase) for kind in _flattened(kinds))


def _is_of(value: Any, kind: Any) -> bool | None:
    """None if it can't be known."""
    if not isinstance(value, RuntimeValue):
        return _derives(type(value), kind)
    state = value._leo
    if not state.instance:
        return True if kind is object else None
    return _derives(state.of_class or Foreign(state.text.partition("(")[0]), kind)


def _derives(kind: Any, parent: Any) -> bool | None:
    if not isinstance(kind, RuntimeValue) and not isinstance(parent, RuntimeValue):
        # An abstract class goes by the methods, and an unknown base may take some away.
        if parent in kind.__mro__ if isinstance(kind, UnknownBase) else issubclass(kind, parent):
            return True
        if not isinstance(kind, UnknownBase):
            return False
    lineage, is_complete = _lineage(kind)
    if _path_of(parent) in lineage:
        return True
    if isinstance(parent, RuntimeValue):
        # Any other name may be an alias of a built-in class, or an abstract class that takes one.
        return False if is_complete and parent._leo.definition else None
    if parent.__module__ in session.module_names:
        # A library's class can't derive from the project's.
        return False
    return False if is_complete and type(parent) is type else None


def _path_of(kind: Any) -> str:
    if isinstance(kind, RuntimeValue):
        return kind._leo.text
    return vars(kind).get("_leo_path") or f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def _lineage(kind: Any) -> tuple[set[str], bool]:
    """The paths of the class and its ancestors, and whether those are all."""
    classes = [kind] if isinstance(kind, RuntimeValue) else kind.__mro__
    paths, is_complete = {"object"}, True
    for one in classes:
        paths.add(_path_of(one))
        if isinstance(one, RuntimeValue) or "_leo_path" in vars(one):
            symbol = session.catalog.resolve(_path_of(one))
            bases = symbol.bases if symbol else ()
            paths.update(bases)
            outside = any(
                "." in base and not base.startswith(("airflow.", "abc.", "typing.")) for base in bases
            )
            is_complete = is_complete and symbol is not None and not outside
    return paths, is_complete
