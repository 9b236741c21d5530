"""What run-time values and Airflow's API ask of the guards, which lie above them and fill these in."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Hooks:
    """Until the guards are installed, as when a task really runs, calls are made as they are."""

    # What to call in a function's place.
    guarded: Callable[[Any], Any] = staticmethod(lambda function: function)
    # Given a call's result, its callee, its arguments and whether it may change them.
    after_call: Callable[[Any, Any, tuple[Any, ...], bool], None] = staticmethod(lambda *call: None)
    # What a class derives from in the place of a run-time value.
    base_class: Callable[[Any], type] = staticmethod(lambda value: object)
    # The keys under `compile.calls` that would make a value known.
    calls_to_pin: Callable[[Any, bool], dict[str, object]] = staticmethod(lambda value, is_looped: {})
    # Given a run-time value whose `with` block is entered, or left.
    entered: Callable[[Any], None] = staticmethod(lambda value: None)
    left: Callable[[Any], None] = staticmethod(lambda value: None)


hooks = Hooks()
