"""Collects what format 1.0 can't hold, or its runtime can't do."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from leoflow_compiler.core.diagnostics import Span


class Refusal(NamedTuple):
    span: Span
    problem: str
    way_out: str


class Uncarried(Exception):
    """A value can't be written. Its arguments say what it is, and the way out."""


class Refusals:
    def __init__(self) -> None:
        # With the tasks or DAGs that each applies to, since a loop or `default_args` makes many from a line.
        self.found: dict[Refusal, list[str]] = {}

    def add(self, refusal: Refusal, subject: str = "") -> None:
        subjects = self.found.setdefault(refusal, [])
        if subject and subject not in subjects[-1:]:
            subjects.append(subject)


class Refuser(NamedTuple):
    """Refuses on behalf of one task or DAG, at the place of one of its arguments."""

    refusals: Refusals
    subject: str
    span_of: Callable[[str], Span]

    def __call__(self, where: str | Span, problem: str, way_out: str) -> None:
        span = self.span_of(where) if isinstance(where, str) else where
        self.refusals.add(Refusal(span, problem, way_out), self.subject)

    @contextlib.contextmanager
    def carrying(self, argument: str, shown: str | None = None) -> Iterator[None]:
        """Turns `Uncarried` into a refusal, and goes on after the block."""
        try:
            yield
        except Uncarried as error:
            what, way_out = error.args
            self(argument, f"`{shown or argument}` holds {what}", way_out)
