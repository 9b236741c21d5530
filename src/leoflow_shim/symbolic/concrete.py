"""Gives the concrete value behind a run-time value, and records what was assumed for it."""

from __future__ import annotations

from typing import Any

from leoflow_shim.symbolic.assumptions import (
    assume,
    is_unset,
    refuse,
    required,
)
from leoflow_shim.symbolic.changed import current, holds_runtime
from leoflow_shim.symbolic.hooks import hooks
from leoflow_shim.symbolic.shadows import Shadowing
from leoflow_shim.symbolic.state import CONTAINERS, Symbolic
from leoflow_shim.symbolic.text import text_of


def need(value: object, purpose: str = "the DAG's shape", *, deep: bool = False) -> Any:
    """The concrete value, under the pins or with its variables unset; failing that, an error."""
    value = current(value)
    if not (isinstance(value, Symbolic) or (deep and holds_runtime(value))):
        return value
    shadowing = Shadowing()
    shadow = shadowing.of(value, deep)
    if not shadowing.is_knowable:
        calls = hooks.calls_to_pin(value, purpose == "a loop")
        refuse(text_of(value), shadowing.sources, shadowing.failure, purpose, calls)
    if missing := frozenset(filter(is_unset, shadowing.sources & required)):
        refuse(text_of(value), missing, None, purpose)
    assume(shadowing.sources, purpose)
    return shadow


def plain_text(value: object, purpose: str = "the DAG's shape") -> Any:
    """Concrete, and a plain `str` where it was given as an enum's member or another subclass."""
    value = need(value, purpose)
    if isinstance(value, str):
        return str.__str__(value)
    return value


def opened(value: object, purpose: str) -> Any:
    """A dict or list with concrete keys and length, whose items are still run-time values."""
    value = current(value)
    if isinstance(value, Symbolic):
        value = _items_of(value, purpose)
    if isinstance(value, dict) and any(isinstance(key, Symbolic) for key in value):
        return {need(key, purpose): item for key, item in value.items()}
    return value


def _items_of(value: Any, purpose: str) -> object:
    shadow = need(value, purpose)
    if value._leo.chosen or not isinstance(shadow, CONTAINERS):
        return shadow
    if isinstance(shadow, dict):
        return {key: value[key] for key in shadow}
    return list(value)
