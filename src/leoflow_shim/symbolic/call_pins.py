"""Gives the result of a call that isn't made its pinned value, as a shadow that only the shape can see."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from leoflow_artifact.assumes import digest
from leoflow_shim.core.call_chains import Chain
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.state import CONTAINERS, UNKNOWN, Symbolic, ValueState
from leoflow_shim.symbolic.text import call_text

# They say how to connect, not what to fetch, and may hold secrets.
_UNTELLING = frozenset({"timeout", "headers", "auth", "verify", "cert", "cookies", "password", "token"})
# YAML allows a key of 1,024 characters.
_LONGEST_ARGUMENTS = 240


class Record(dict[str, Any]):
    """A mapping in a pin. It may stand for an object, such as a row, so its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the pinned mapping has no key {name!r}")
        return self[name]


def arguments_text(args: Sequence[object], kwargs: Mapping[str, object]) -> str:
    """On one line, whatever the layout of a query."""
    telling = {name: _on_one_line(value) for name, value in kwargs.items() if name not in _UNTELLING}
    text = call_text("", list(map(_on_one_line, args)), telling)[1:-1]
    if len(text) <= _LONGEST_ARGUMENTS:
        return text
    return f"#{digest(text)[:12]}"


def _on_one_line(value: object) -> object:
    if type(value) is str and "\n" in value:
        return " ".join(value.split())
    return value


def pin_of(chain: Chain | None) -> Source | None:
    pins = session.pins.get("calls")
    if not pins or chain is None:
        return None
    for name in (chain.exact, chain.name):
        if name in pins:
            return Source("calls", name)
    return None


def follow(state: ValueState, chain: Chain | None) -> None:
    """Notes which call the value is the result of, and applies that call's pin."""
    state.chain = chain
    source = pin_of(chain)
    if source is None:
        return
    state.before_pin = state.before_pin or state.sources
    state.sources = frozenset({source})
    state.shadow = json.loads(session.pins["calls"][source.name][0], object_hook=Record)
    state.failure, state.instance, state.definition = None, False, False


def unpinned_calls(value: object) -> list[ValueState]:
    """The results of calls that the value was made from, and that have no pin."""
    found = []
    seen = set()
    pending = [value]
    for item in pending:
        item = current(item)
        part = item._leo if isinstance(item, Symbolic) else item
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, ValueState):
            if part.shadow is not UNKNOWN or part.definition:
                continue
            if part.chain and not _is_failure_of_pin(part):
                found.append(part)
            else:
                pending += part.made_from
        elif isinstance(part, CONTAINERS):
            pending += part.values() if isinstance(part, dict) else part
    return found


def _is_failure_of_pin(state: ValueState) -> bool:
    return all(source.assumable and source.kind != "connections" for source in state.sources)
