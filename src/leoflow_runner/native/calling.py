"""Calls an author's function with the part of the context that it asks for."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any


def call_with_context(
    function: Callable[..., Any], positional: Sequence[Any], context: dict[str, Any]
) -> Any:
    parameters = inspect.signature(function).parameters
    if any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        return function(*positional, **context)
    return function(*positional, **{name: context[name] for name in parameters if name in context})
