"""Python literals as JSON, with a one-key tagged object for each type that JSON lacks."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import timedelta
from typing import Any

_DECODERS: dict[str, Callable[[list[Any]], object]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "bytes": bytes,
    "float": lambda parts: float(parts[0]),
    "timedelta": lambda parts: timedelta(*parts),
}


def encode(value: object) -> Any:
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [encode(item) for item in value]}
    if isinstance(value, set | frozenset):
        return {type(value).__name__: sorted((encode(item) for item in value), key=repr)}
    if isinstance(value, dict):
        return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, bytes):
        return {"bytes": list(value)}
    if isinstance(value, timedelta):
        return {"timedelta": [value.days, value.seconds, value.microseconds]}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": [repr(value)]}
    return value


def decode(data: Any) -> object:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if isinstance(data, dict):
        ((tag, parts),) = data.items()
        return _DECODERS[tag]([decode(part) for part in parts])
    return data
