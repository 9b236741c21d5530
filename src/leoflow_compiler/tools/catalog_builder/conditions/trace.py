"""The state of a constructor that is followed with its arguments as unknowns."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Final

from leoflow_compiler.tools.catalog_builder.conditions import terms
from leoflow_compiler.tools.catalog_builder.conditions.terms import UNKNOWN, Keywords
from leoflow_compiler.tools.catalog_builder.objects import Catalogued, Class, ForeignName, Member, in_order
from leoflow_compiler.tools.catalog_builder.program import Program
from leoflow_compiler.tools.catalog_builder.syntax import assigned_names
from leoflow_shim.conditions.operations import TYPES
from leoflow_shim.core.facts import Refusal, Term

SELF: Final = object()
# The instance's attributes are the variables of this frame.
INSTANCE: Final = 0


class Trace:
    """Variables as terms, the conditions that lead to the present statement, and the refusals so far."""

    def __init__(self, program: Program, cls: Class) -> None:
        self.program = program
        self.cls = cls
        self.variables: dict[tuple[int, str], Any] = {}
        self.path: list[Term] = []
        self.refusals: list[Refusal] = []
        # The instance's members that were used, which a subclass could override.
        self.members: set[str] = set()
        self.calls: list[object] = []
        # By nested function, the frame that defined it.
        self.closures: dict[object, int] = {}
        # Generators that are read to their end where they are called.
        self.exhausted: set[object] = set()
        self.frames = 0
        self.loops = 0

    def refuse(self, exception: str, *last: Term) -> None:
        when = (*self.path, *last)
        if UNKNOWN in when or not any(map(terms.has_argument, when)):
            return
        if all(when != earlier.when for earlier in self.refusals):
            self.refusals.append(Refusal(exception, when))

    def attempt(self, operation: str, *operands: object) -> Term:
        """An operation that raises for some values."""
        term = terms.apply(operation, *map(self.term, operands))
        if terms.has_argument(term):
            self.refuse("", ("fails", term))
        return term

    @contextmanager
    def assuming(self, *conditions: Term) -> Iterator[None]:
        outer = self.path
        self.path = outer + [one for one in conditions if terms.truth(one) is not True]
        try:
            yield
        finally:
            self.path = outer

    @contextmanager
    def iterating(self, iterable: object) -> Iterator[Term]:
        """Yields the term for any one item."""
        items = self.term(iterable)
        if terms.kind(items) not in (*terms.DISPLAYS, "map"):
            self.attempt("to_list", items)
        self.loops += 1
        with self.assuming(terms.apply("each", self.loops, items)):
            yield ("item", self.loops)
        self.loops -= 1

    def branch(self, test: Term, first: Callable[[], bool], second: Callable[[], bool]) -> bool:
        """Follows both ways and joins their variables. Each, like this, returns whether it always raises."""
        if terms.truth(test) is not None:
            return first() if terms.truth(test) else second()
        before = dict(self.variables)
        with self.assuming(test):
            first_raises = first()
        after_first, self.variables = self.variables, before
        with self.assuming(terms.negate(test)):
            second_raises = second()
        if second_raises:
            self.variables = after_first
        elif not first_raises:
            for key in [*after_first, *(self.variables.keys() - after_first.keys())]:
                values = after_first.get(key, UNKNOWN), self.variables.get(key, UNKNOWN)
                self.variables[key] = terms.choose(test, *values)
        return first_raises and second_raises

    def forget_changes(self, run: Callable[[], object]) -> None:
        """For code that may run in part, or many times: it adds no refusal, and what it sets is unknown."""
        before = dict(self.variables)
        with self.assuming(UNKNOWN):
            run()
        for key, value in self.variables.items():
            before[key] = terms.choose(UNKNOWN, value, before.get(key, UNKNOWN))
        self.variables = before

    def forget(self, changed: Any) -> None:
        """A collection was changed in place, under whichever names it has."""
        shared = [changed]
        for part in terms.parts(changed):
            if terms.kind(part) in ("arg", "keyword"):
                shared.append(part)
        for key, value in self.variables.items():
            if isinstance(value, Keywords):
                entries = {name: _unless(shared, one) for name, one in value.entries.items()}
                self.variables[key] = replace(value, entries=entries)
            else:
                self.variables[key] = _unless(shared, value)

    def forget_instance(self) -> None:
        for key in self.variables:
            if key[0] == INSTANCE:
                self.variables[key] = UNKNOWN

    def term(self, value: Any) -> Term:
        if terms.is_scalar(value) or isinstance(value, tuple):
            return value
        if isinstance(value, Class | Catalogued) and self.program.classes.kind(value) == "enum":
            return self._enum(value)
        if isinstance(value, Class | Catalogued):
            paths = self.program.classes.paths(value)
            # A plain value can be an instance of these.
            if not any(path.endswith((".Protocol", ".TypedDict")) for path in paths):
                return ("type", "other")
        if isinstance(value, ForeignName):
            package, name = value.path.partition(".")[0], value.path.rpartition(".")[2]
            is_standard = package == name or package in sys.stdlib_module_names
            if is_standard and name in TYPES:
                return ("type", name)
            if not is_standard and package != "pendulum" and name[:1].isupper() and not name.isupper():
                return ("type", "other")
        return UNKNOWN

    def constant(self, value: Any) -> Any:
        """A value of the static evaluator as a term, unless it is a class, a function or a module."""
        if isinstance(value, Member):
            return UNKNOWN
        if isinstance(value, dict):
            flat = [one for pair in value.items() for one in pair]
            return terms.bounded(("dict", *(self.term(self.constant(one)) for one in flat)))
        if isinstance(value, list | tuple | set | frozenset):
            display = type(value).__name__.removeprefix("frozen")
            return terms.bounded((display, *(self._item(one) for one in in_order(value))))
        return terms.scalar(value) if terms.is_scalar(value) else value

    def _item(self, value: Any) -> Term:
        if isinstance(value, Member) and value.is_value:
            return terms.scalar(value.value)
        return self.term(self.constant(value))

    def _enum(self, cls: Class | Catalogued) -> Term:
        classes = self.program.classes
        members = classes.members(cls)
        is_flag = any(path.endswith("Flag") for path in classes.paths(cls))
        if not isinstance(cls, Class) or is_flag or classes.provider(cls, "_missing_") or not members:
            return UNKNOWN
        if assigned_names(cls.node.body) - members.keys():
            return UNKNOWN
        values = self.constant({name: member.value for name, member in members.items()})
        return terms.apply("enum", cls.node.name, all(one.is_value for one in members.values()), values)


def _unless(changed: list[Any], value: Any) -> Any:
    if any(isinstance(part, tuple) and part in changed for part in terms.parts(value)):
        return UNKNOWN
    return value
