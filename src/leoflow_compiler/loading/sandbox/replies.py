"""What a child may hand back: plain values and a fixed set of records.

The format is pickle, for its speed and its shared references. The reader never puts a class or a function
within the stream's reach, only makers of bare records, so a reply can't run code or alter a class.
"""

from __future__ import annotations

import io
import pickle
import sys
from dataclasses import is_dataclass
from functools import partial
from typing import Any

# The dataclasses and named tuples of these modules do nothing but hold values.
_RECORD_MODULES = frozenset(
    {
        "leoflow_artifact.model",
        "leoflow_shim.core.places",
        "leoflow_shim.core.problems",
        "leoflow_compiler.core.diagnostics",
        "leoflow_compiler.loading.outcome",
        "leoflow_compiler.loading.code.pieces",
        "leoflow_compiler.loading.evaluate.load",
        "leoflow_compiler.loading.evaluate.child",
    }
)
# A value of a subclass, such as an enum's member, arrives as its plain value.
_PLAIN: dict[type, Any] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    dict: dict,
    list: list,
    tuple: tuple,
}


class BadReply(Exception):
    """It was cut short, or holds more than data."""


def _same(value: object) -> object:
    return value


class _Writer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind.__module__ in _RECORD_MODULES:
            if isinstance(value, tuple):
                return kind, (tuple(value),)
            return kind, (), vars(value)
        for plain, converted in _PLAIN.items():
            if isinstance(value, plain):
                return _same, (converted(value),)
        return NotImplemented


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _same.__name__):
            return partial(_same)
        if module in _RECORD_MODULES and module in sys.modules:
            kind = vars(sys.modules[module]).get(name)
            if isinstance(kind, type) and kind.__module__ == module:
                if issubclass(kind, tuple):
                    return partial(tuple.__new__, kind)
                if is_dataclass(kind):
                    return partial(object.__new__, kind)
        raise BadReply(f"it holds {module}.{name}, which isn't a record")


def encode(value: object) -> bytes:
    stream = io.BytesIO()
    _Writer(stream).dump(value)
    return stream.getvalue()


def decode(data: bytes) -> Any:
    try:
        return _Reader(io.BytesIO(data)).load()
    except Exception as error:
        raise BadReply(str(error)) from None
