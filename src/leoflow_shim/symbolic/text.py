"""The readable expression of a run-time value. It is built from values, so layout can't change it."""

from __future__ import annotations

import datetime as dt
import enum
import pathlib
import types
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from leoflow_artifact.values import Unencodable, qualified_name, timezone_name
from leoflow_shim.core.session import DAG_MODULE_PREFIX, session
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.state import CONTAINERS, IMMUTABLE, Symbolic

_LONGEST = 20_000
_DEEPEST = 20
_PUBLIC_MODULES = {"posixpath": "os.path", "genericpath": "os.path", "posix": "os", "_io": "", "io": ""}


class Call(NamedTuple):
    function: object
    args: tuple[object, ...]
    kwargs: Mapping[str, object]


# By identity: a library's object, the call that made it, and the later calls that changed it.
_recipes: dict[int, tuple[object, list[Call]]] = {}


def note_call(call: Call, result: object) -> None:
    """Such an object's own state can't be shown, so its text is how it was made."""
    receiver = getattr(call.function, "__self__", None)
    if id(receiver) in _recipes and (result is None or getattr(call.function, "__name__", "") == "read"):
        _recipes[id(receiver)][1].append(call)
    module = type(result).__module__
    is_own = module in session.module_names or module.startswith(("builtins", "leoflow_", "logging"))
    if not (is_own or isinstance(result, IMMUTABLE + CONTAINERS)):
        _recipes.setdefault(id(result), (result, [call]))


def made_by(value: object) -> list[Call]:
    return _recipes[id(value)][1] if id(value) in _recipes else []


def shorten(text: str) -> str:
    """A loop can double an expression each time round; a digest keeps the cut part in the diff."""
    if len(text) <= _LONGEST:
        return text
    import hashlib

    return f"{text[: _LONGEST // 2]}...#{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]}"


def module_of(definition: object) -> str:
    return _plain_module_name(str(getattr(definition, "__module__", None) or ""))


def _plain_module_name(name: str) -> str:
    return session.compiled_names.get(name, name).removeprefix(DAG_MODULE_PREFIX)


def name_of(function: object) -> str:
    """A function's dotted name, in a spelling that holds across Python versions."""
    receiver = getattr(function, "__self__", None)
    name = getattr(function, "__name__", type(function).__name__)
    if isinstance(receiver, type):
        return f"{name_of(receiver)}.{name}"
    if receiver is not None and not isinstance(receiver, types.ModuleType):
        return f"{text_of(receiver, atom=True)}.{name}"
    module = module_of(function)
    if module == "builtins":
        module = ""
    module = _PUBLIC_MODULES.get(module, module).removeprefix("_").partition("._")[0]
    qualified = qualified_name(getattr(function, "__qualname__", name))
    return f"{module}.{qualified}" if module else qualified


def call_text(name: str, args: Sequence[object], kwargs: Mapping[str, object], depth: int = 0) -> str:
    given = [text_of(value, depth=depth) for value in args]
    for key, value in kwargs.items():
        given.append(f"{key}={text_of(value, depth=depth)}")
    return f"{name}({', '.join(given)})"


def text_of(value: object, *, atom: bool = False, depth: int = 0) -> str:
    value = current(value)
    if isinstance(value, Symbolic):
        state = value._leo
        state.used = True
        if atom and not state.atomic:
            return f"({state.text})"
        return state.text
    if depth > _DEEPEST:
        return "..."
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if value is None or value is ... or type(value) in (str, bytes, int, float, bool, complex, range):
        return repr(value)
    if isinstance(value, list | tuple | set | frozenset | dict | slice):
        return _collection_text(value, depth + 1)
    return _object_text(value, depth + 1)


def _slice_text(value: slice) -> str:
    bounds = [value.start, value.stop]
    if value.step is not None:
        bounds.append(value.step)
    texts = []
    for bound in bounds:
        if bound is None:
            texts.append("")
        else:
            texts.append(text_of(bound))
    return ":".join(texts)


def _collection_text(value: Any, depth: int) -> str:
    if isinstance(value, slice):
        return _slice_text(value)
    if isinstance(value, dict):
        pairs = []
        for key, item in value.items():
            pairs.append(f"{text_of(key, depth=depth)}: {text_of(item, depth=depth)}")
        return "{" + ", ".join(pairs) + "}"
    items = [text_of(item, depth=depth) for item in value]
    if isinstance(value, list):
        return f"[{', '.join(items)}]"
    if isinstance(value, tuple):
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    if not items:
        return "set()"
    return "{" + ", ".join(sorted(items)) + "}"


def _object_text(value: Any, depth: int) -> str:
    kind = type(value)
    if hasattr(kind, "_leo_text"):
        return str(value._leo_text())
    if isinstance(value, dt.timedelta):
        counts = {}
        for unit in ("days", "seconds", "microseconds"):
            count = getattr(dt.timedelta, unit).__get__(value)
            if count:
                counts[unit] = count
        return call_text("timedelta", (), counts)
    if isinstance(value, dt.date | dt.time):
        return f"{kind.__name__}({value.isoformat()!r})"
    if isinstance(value, dt.tzinfo):
        try:
            return f"timezone({timezone_name(value)!r})"
        except Unencodable:
            return kind.__name__
    if isinstance(value, pathlib.PurePath):
        return f"Path({str(value)!r})"
    if isinstance(value, types.ModuleType):
        return _plain_module_name(value.__name__)
    if isinstance(value, type | types.FunctionType | types.BuiltinFunctionType | types.MethodType):
        return name_of(value)
    if kind.__module__.partition(".")[0] in ("decimal", "uuid", "re", "dateutil", "packaging", "fractions"):
        return repr(value)
    # A library's private state changes from one Python to the next; the project's own is worth showing.
    if kind.__module__ in session.module_names or kind.__module__ in ("string", "types"):
        return call_text(name_of(kind), (), getattr(value, "__dict__", {}), depth)
    return _recipe_text(value, depth) or f"{name_of(kind)}(...)"


def _recipe_text(value: object, depth: int) -> str:
    texts = []
    for function, args, kwargs in made_by(value):
        receiver, method = getattr(function, "__self__", None), getattr(function, "__name__", "")
        if receiver is value:
            name = method
        elif made_by(receiver):
            name = f"{text_of(receiver, depth=depth)}.{method}"
        else:
            name = name_of(function)
        texts.append(call_text(name, args, kwargs, depth + _DEEPEST // 5))
    return " after ".join(texts)
