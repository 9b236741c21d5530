"""Builds the terms that the shim evaluates: scalars, and tuples of an operation and its operands."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final

from leoflow_shim.core.facts import Term

UNKNOWN: Final = ("unknown",)
# Text that isn't empty. Prose and formatted strings are stored as this.
TEXT: Final = ("text",)
DISPLAYS: Final = ("list", "tuple", "set")
_LARGEST = 600
_LONGEST_PHRASE = 24
# Airflow fills these in before a constructor sees them.
_FILLED_IN = ("dag", "task_group", "params", "default_args")


def kind(term: object) -> str | None:
    if isinstance(term, tuple):
        return str(term[0])
    return None


def is_scalar(value: object) -> bool:
    return value is None or isinstance(value, str | int | float)


def scalar(value: object) -> Term:
    if isinstance(value, str) and " " in value and len(value) > _LONGEST_PHRASE:
        return TEXT
    if is_scalar(value) and not (isinstance(value, float) and not math.isfinite(value)):
        return value
    return UNKNOWN


def parts(term: Term) -> Iterator[Term]:
    pending = [term]
    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, tuple):
            pending.extend(part[1:])


def has_argument(term: Term) -> bool:
    return any(kind(part) in ("arg", "keyword", "item") for part in parts(term))


def argument_names(term: Term) -> set[str]:
    return {part[1] for part in parts(term) if kind(part) in ("arg", "keyword")}


def bounded(term: Term) -> Term:
    if sum(1 for _ in parts(term)) > _LARGEST:
        return UNKNOWN
    return term


def apply(operation: str, *operands: Term) -> Term:
    if UNKNOWN in operands:
        return UNKNOWN
    is_literal = operands and (is_scalar(operands[0]) or kind(operands[0]) in (*DISPLAYS, "dict", "text"))
    if operation == "is" and operands[1] is None and is_literal:
        return operands[0] is None
    return bounded((operation, *operands))


def truth(term: Term) -> bool | None:
    """None where it depends on the arguments."""
    if is_scalar(term):
        return bool(term)
    if kind(term) in (*DISPLAYS, "dict"):
        return len(term) > 1
    return None


def negate(term: Term) -> Term:
    if truth(term) is not None:
        return not truth(term)
    return apply("not", term)


def choose(test: Term, first: Any, second: Any) -> Any:
    if first == second and type(first) is type(second):
        return first
    if isinstance(first, Keywords) and isinstance(second, Keywords):
        return _either_keywords(test, first, second)
    if test == UNKNOWN or not all(is_scalar(one) or kind(one) for one in (first, second)):
        return UNKNOWN
    return bounded(("if", test, first, second))


def _either_keywords(test: Term, first: Keywords, second: Keywords) -> Keywords:
    entries, only_if = {}, {}
    taken_by_one = first.taken ^ second.taken
    for name in sorted({*first.entries, *second.entries, *taken_by_one}):
        values = [one.entries[name] for one in (first, second) if name in one.entries]
        is_written = choose(test, first.writes(name), second.writes(name))
        if is_written is True:
            entries[name] = choose(test, *values)
        elif is_written == UNKNOWN or name in taken_by_one:
            entries[name] = UNKNOWN
        else:
            entries[name] = choose(test, values[0], values[-1])
            only_if[name] = is_written
    is_blurred = first.is_blurred or second.is_blurred or first.has_rest != second.has_rest
    return Keywords(entries, first.has_rest, first.taken | second.taken, is_blurred, only_if)


@dataclass(frozen=True)
class Keywords:
    """The keyword arguments of a call, or a `**kwargs`."""

    entries: Mapping[str, Any] = field(default_factory=dict)
    # It also holds whatever the author gave, except for the `taken` names.
    has_rest: bool = False
    taken: frozenset[str] = frozenset()
    # It may hold anything else.
    is_blurred: bool = False
    # For an entry that is written on some paths only, the condition under which it is.
    only_if: Mapping[str, Term] = field(default_factory=dict)

    def writes(self, name: str) -> Term:
        return self.only_if.get(name, name in self.entries)

    def get(self, name: str, default: Term, source: str = "keyword") -> Any:
        """With the source "arg", as a constructor's parameter gets it, which `default_args` may fill."""
        if name in self.only_if:
            return choose(
                self.only_if[name], self.entries[name], self._unwritten(name).get(name, default, source)
            )
        if name in self.entries:
            return self.entries[name]
        if self.is_blurred or name in _FILLED_IN:
            return UNKNOWN
        if self.has_rest and name not in self.taken:
            return (source, name, default)
        if source == "arg":
            return ("unpassed", name, default)
        return default

    def has(self, name: str) -> Term:
        if self.is_blurred or name in _FILLED_IN or self.entries.get(name) == UNKNOWN:
            return UNKNOWN
        if name in self.only_if:
            return choose(self.only_if[name], True, self._unwritten(name).has(name))
        if self.has_rest and name not in self.taken and name not in self.entries:
            return ("given", name)
        return name in self.entries

    def without(self, *names: str) -> Keywords:
        entries = {name: value for name, value in self.entries.items() if name not in names}
        only_if = {name: test for name, test in self.only_if.items() if name in entries}
        return Keywords(entries, self.has_rest, self.taken.union(names), self.is_blurred, only_if)

    def _unwritten(self, name: str) -> Keywords:
        return replace(self.without(name), taken=self.taken)

    def with_default(self, name: str, value: Any) -> Keywords:
        """After `setdefault`."""
        is_there = self.has(name)
        written = self.joined(Keywords({name: value}))
        if truth(is_there) is not None:
            return self if is_there else written
        return _either_keywords(is_there, self, written)

    def joined(self, other: Keywords) -> Keywords:
        rest = other if other.has_rest else self
        is_blurred = self.is_blurred or other.is_blurred
        entries = {**self.entries, **other.entries}
        only_if = {name: test for name, test in self.only_if.items() if name not in other.entries}
        for name, test in other.only_if.items():
            if name in self.entries:
                entries[name] = UNKNOWN
            else:
                only_if[name] = test
        return Keywords(entries, rest.has_rest, rest.taken, is_blurred, only_if)
