"""What a constructor's variables hold, in terms of the arguments that the DAG's author may give."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Final, Literal

from leoflow_compiler.tools.catalog_builder.objects import OPAQUE

# No value: a keyword that isn't passed, or an argument that nothing stands in for.
ABSENT: Final = object()
# Among the sources of a value: the keywords that no signature so far has named.
REST: Final = "**"


@dataclass(frozen=True)
class Known:
    value: object


@dataclass(frozen=True)
class Given:
    """The author's argument of this name, whenever that is truthy."""

    name: str
    # What it is when the argument is left out, and when it is falsy: a value, OPAQUE or ABSENT.
    omitted: object = ABSENT
    fallback: object = ABSENT
    # The fallback replaces an empty list or dict too, and not only None.
    replaces_empty: bool = False


@dataclass(frozen=True)
class Mixed:
    """Worked out somehow from these arguments, or from none."""

    names: frozenset[str] = frozenset()
    # It is nothing more than such a copy of its one argument.
    copied: Literal["copy", "deepcopy"] | None = None


@dataclass(frozen=True)
class Keywords:
    """A dict of keyword arguments."""

    entries: Mapping[str, Flow] = field(default_factory=dict)
    # It also holds whatever else the author gave, except for the names that have been taken out.
    has_rest: bool = False
    taken: frozenset[str] = frozenset()
    # It may hold further keys that couldn't be read.
    blurred: bool = False

    def get(self, name: str) -> Flow:
        if name in self.entries:
            return self.entries[name]
        return Given(name) if self.has_rest and name not in self.taken else Known(ABSENT)

    def without(self, *names: str) -> Keywords:
        entries = {key: flow for key, flow in self.entries.items() if key not in names}
        return replace(self, entries=entries, taken=self.taken.union(names))

    def with_entry(self, name: str, flow: Flow) -> Keywords:
        return replace(self, entries={**self.entries, name: flow})

    def updated(self, other: Keywords) -> Keywords:
        entries = {**self.entries, **other.entries}
        if other.has_rest:
            entries.update({key: or_default(other.get(key), flow) for key, flow in self.entries.items()})
        taken = other.taken if other.has_rest else self.taken
        return Keywords(entries, self.has_rest or other.has_rest, taken, self.blurred or other.blurred)


Flow = Known | Given | Mixed | Keywords


@dataclass(frozen=True)
class Question:
    """A condition that only asks about one argument."""

    name: str
    # "truthy", "not None" or "given".
    asks: str
    # The condition holds when the answer is no.
    negated: bool = False


def sources(flow: Flow) -> frozenset[str]:
    match flow:
        case Given(name=name):
            return frozenset({name})
        case Mixed(names=names):
            return names
        case Keywords(entries=entries):
            return mix(entries.values()).names.union([REST] if flow.has_rest else [])
    return frozenset()


def mix(flows: Iterable[Flow]) -> Mixed:
    return Mixed(frozenset().union(*map(sources, flows)))


def copy_of(flow: Flow, how: Literal["copy", "deepcopy"]) -> Mixed:
    if isinstance(flow, Given):
        return Mixed(sources(flow), how)
    if isinstance(flow, Mixed) and flow.copied:
        return flow if how == "copy" else replace(flow, copied=how)
    return mix([flow])


def or_default(flow: Flow, default: Flow) -> Flow:
    """The flow, with the default wherever it would be absent."""
    if flow == Known(ABSENT):
        return default
    if isinstance(flow, Given) and flow.omitted is ABSENT:
        if isinstance(default, Known):
            return replace(flow, omitted=default.value)
        return mix([flow, default]) if sources(default) - {flow.name} else replace(flow, omitted=OPAQUE)
    return flow


def either(question: Question | None, then: Flow, otherwise: Flow) -> Flow:
    """The value after an `if` whose condition depends on the arguments."""
    if then == otherwise:
        return then
    if isinstance(then, Keywords) and isinstance(otherwise, Keywords):
        keys = dict.fromkeys([*then.entries, *otherwise.entries, *sorted(then.taken ^ otherwise.taken)])
        entries = {key: either(question, then.get(key), otherwise.get(key)) for key in keys}
        has_rest, blurred = then.has_rest or otherwise.has_rest, then.blurred or otherwise.blurred
        return Keywords(entries, has_rest, then.taken | otherwise.taken, blurred)
    if question is not None:
        yes, no = (otherwise, then) if question.negated else (then, otherwise)
        if isinstance(yes, Given) and yes.name == question.name and sources(no) <= {yes.name}:
            given = _with_stand_in(yes, question.asks, no.value if isinstance(no, Known) else OPAQUE)
            if question.asks != "truthy":
                return given
            return replace(given, replaces_empty=no.replaces_empty if isinstance(no, Given) else True)
        if isinstance(yes, Mixed) and yes.copied and yes.names == {question.name} and not sources(no):
            return yes
    return mix([then, otherwise])


def _with_stand_in(given: Given, asks: str, stand_in: object) -> Given:
    if asks == "given":
        return replace(given, omitted=stand_in) if given.omitted is ABSENT else given
    replaced = given.omitted in (None, ABSENT) if asks == "not None" else not given.omitted
    omitted = stand_in if replaced else given.omitted
    if given.fallback is not ABSENT and given.fallback:
        return replace(given, omitted=omitted)
    # Standing in for None alone is the same as standing in for all that is falsy only if it is empty too.
    exact = asks == "truthy" or not stand_in or stand_in is ABSENT
    return replace(given, omitted=omitted, fallback=stand_in if exact else OPAQUE)
