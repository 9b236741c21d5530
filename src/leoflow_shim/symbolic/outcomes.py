"""Calls in a `try` that aren't made, and so may have raised.

The compiler loads the file again for each way that they can end, and compares the DAGs.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from leoflow_shim.core.places import Line, Place
from leoflow_shim.core.session import session


class Doubt(NamedTuple):
    """A line that may raise, and the handlers that might then run."""

    name: str
    place: Place
    handlers: tuple[Line, ...]


class Supposed(BaseException):
    """Stands for whatever exception the chosen handler takes. With no handler, any takes it."""

    def __init__(self, name: str, handler: Line | None) -> None:
        self.name, self.handler = name, handler


@dataclass
class Outcomes:
    # The lines that raise in this load, each with the handler that catches it.
    raising: Mapping[Line, Line] = field(default_factory=dict)
    # In the order in which they were reached.
    doubts: dict[Line, Doubt] = field(default_factory=dict)


outcomes = Outcomes()


def may_raise(text: str) -> None:
    handlers = reachable = session.handlers()
    if not handlers:
        return
    # The runner then compares the artifact with what the file really builds.
    session.changed_process = True
    place = session.here()
    line = Line(place.file, place.line)
    # Without the arguments, which may hold secrets.
    name = text.lstrip("(").partition("(")[0].partition("[")[0]
    if not name.replace(".", "_").isidentifier():
        name = "an expression"
    earlier = outcomes.doubts.get(line)
    if earlier:
        handlers = tuple(dict.fromkeys(earlier.handlers + handlers))
        name = name if name.startswith(earlier.name) else earlier.name
    outcomes.doubts[line] = Doubt(name, place, handlers)
    if outcomes.raising.get(line) in reachable:
        raise Supposed(name, outcomes.raising[line])
