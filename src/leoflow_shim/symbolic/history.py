"""What a run-time value was made from, and what became of those objects afterwards."""

from __future__ import annotations

import operator

from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.state import CONTAINERS, Symbolic, ValueState
from leoflow_shim.symbolic.text import shorten


def note_change(state: ValueState, change: str) -> None:
    """A call that wasn't made may have changed the object, and so whatever that is a part of."""
    whole: ValueState | None = state
    while whole and not whole.definition and type(whole.shadow) not in (str, bytes):
        whole.calls.append(change)
        whole = whole.parent


def with_later_changes(state: ValueState) -> str:
    """Its text, and the changes to objects that it holds. An unknown constructor keeps what it is given."""
    changes = list(state.calls)
    if any(source.kind == "import" for source in state.sources):
        changes += _changed_parts(state)
    if not changes:
        return state.text
    return shorten(f"{state.text}, with {'; '.join(dict.fromkeys(changes))}")


def as_handed_over(argument: object, call: ValueState) -> object:
    """An argument of a call that is known to change none, unless anything else may have changed it.

    A list or dict turns unknown when it goes into a call that isn't made. It is then made from a copy of
    itself and from the call's operands, and each later change adds to those.
    """
    became = current(argument)
    if type(argument) not in (list, dict) or not isinstance(became, Symbolic):
        return argument
    state = became._leo
    if state.assigned or state.calls or len(state.made_from) != 1 + len(call.made_from):
        return argument
    before, *operands = state.made_from
    if not all(map(operator.is_, operands, call.made_from)):
        return argument
    if isinstance(before, dict):
        return {key: as_handed_over(item, call) for key, item in before.items()}
    assert isinstance(before, list)
    return [as_handed_over(item, call) for item in before]


def _changed_parts(state: ValueState) -> list[str]:
    changes = []
    seen = {id(state)}
    pending: list[object] = list(state.made_from)
    for item in pending:
        item = current(item)
        part = item._leo if isinstance(item, Symbolic) else item
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, ValueState):
            if part.assigned and part.text not in state.text:
                changes.append(part.text)
            changes += part.calls
            pending += part.made_from
        elif isinstance(part, CONTAINERS):
            items = part.values() if isinstance(part, dict) else part
            if not isinstance(part, set | frozenset):
                pending += items
    return changes
