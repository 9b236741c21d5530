"""What the shim needs to know about Airflow and its providers, and the look-up that it is handed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

SymbolKind = Literal["module", "operator", "class", "enum", "exception", "function", "constant", "value"]
# What a constructor keeps of a list, dict or set: the object itself, the object unless it is empty (as in
# `headers or {}`), a shallow copy, or a deep one. "modified": it may change the author's object.
Keeping = Literal["same", "nonempty", "copy", "deepcopy", "modified"]
# An expression over a constructor's arguments: a JSON scalar, or a list of an operation and its operands.
Term = Any


@dataclass(frozen=True)
class Symbol:
    """What a dotted name refers to, once re-exports are followed."""

    kind: SymbolKind
    # Where it is defined. For a "value" this may lie outside the catalog, as a re-exported `typing.Any` does.
    path: str
    # A constant's literal, an enum's members by name, or a class's literal attributes by name.
    value: object = None
    # Dotted paths of all ancestors, nearest first, for a class, enum or exception. Built-ins have no dot.
    bases: tuple[str, ...] = ()
    # The name asked for loads only through a deprecation shim; this is the path that Airflow recommends.
    successor: str | None = None


@dataclass(frozen=True)
class Parameter:
    required: bool = False
    default: object = None
    # The default's source text, when it isn't a literal; `default` then means nothing.
    computed: str | None = None
    # The default is Airflow's setting `[operators] default_deferrable`, and `default` is that setting's.
    from_setting: bool = False


@dataclass(frozen=True)
class Attribute:
    """An instance attribute that a constructor fills from its arguments."""

    parameters: tuple[str, ...]
    # It holds its one argument unchanged, whenever that argument is truthy.
    verbatim: bool = True
    # The literal that replaces a falsy argument, as in `self.env = env or {}`.
    fallback: object = None


@dataclass(frozen=True)
class Refusal:
    """A constructor raises when all of these terms are true."""

    # The name of the exception's class; empty where the last term is an operation that fails.
    exception: str
    when: tuple[Term, ...]


@dataclass(frozen=True)
class OperatorFacts:
    path: str
    # Dotted paths of all ancestors, nearest first, down to BaseOperator.
    bases: tuple[str, ...]
    # Every keyword that it takes beyond those of BaseOperator and BaseSensorOperator, bases included.
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    # It swallows keywords that it doesn't name, so an unknown one is no error.
    open_ended: bool = False
    # Defaults that it changes for arguments of BaseOperator and BaseSensorOperator.
    presets: Mapping[str, object] = field(default_factory=dict)
    # Such arguments that it always sets itself, whatever the author gave.
    forced: Mapping[str, object] = field(default_factory=dict)
    # Such arguments that it works out in a way that reading its source can't follow.
    computes: tuple[str, ...] = ()
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    # By parameter. One that isn't listed is reworked in a way that reading the source can't follow.
    keeps: Mapping[str, Keeping] = field(default_factory=dict)
    template_fields: tuple[str, ...] = ()
    template_ext: tuple[str, ...] = ()
    # Properties that are other names for `output`, and so make edges.
    results: tuple[str, ...] = ()
    # Properties that do something else with the task's result, and so may make edges.
    possible_results: tuple[str, ...] = ()
    sensor: bool = False
    poke_only: bool = False
    # "branch" follows some of its children; "skip" may skip all of them.
    skips: Literal["branch", "skip"] | None = None
    # "switch": when its `deferrable` argument is true.
    defers: Literal["switch", "always"] | None = None
    # Where other boolean arguments decide: each combination of them with which it may defer.
    defers_with: tuple[Mapping[str, bool], ...] = ()
    # In the order in which the constructor meets them.
    refusals: tuple[Refusal, ...] = ()
    # The methods and class attributes that those rest on, and that a subclass may override.
    consults: tuple[str, ...] = ()
    # False in a project's catalog that was built before `keeps`, `from_setting` and `defers_with` existed.
    complete: bool = True


class Lookup(Protocol):
    """The catalog, as the shim sees it."""

    def covers(self, dotted: str) -> bool:
        """Whether the name lies in a package that the catalog holds, be it right or misspelt."""

    def package_of(self, dotted: str) -> str | None:
        """The provider or operator package that holds a path; None for Airflow itself and for strangers."""

    def is_required(self, module: str) -> bool:
        """Whether a package in the catalog depends on the one that has this top-level module."""

    def builds_no_tasks(self, module: str) -> bool:
        """Whether Airflow or a provider depends on it, or it is a well-known general library."""

    def lacks(self, dotted: str) -> bool:
        """Whether the project's Airflow 2 is without a name, though `resolve` may know it from Airflow 3."""

    def has_module(self, dotted: str) -> bool:
        """Whether `import dotted` works."""

    def resolve(self, dotted: str) -> Symbol | None:
        """A module or one of its top-level names; None if there is no such thing."""

    def names(self, module: str) -> tuple[str, ...]:
        """A module's top-level names and submodules."""

    def operator(self, path: str) -> OperatorFacts | None:
        """The facts of the operator class defined at this path."""

    def keywords(self, path: str) -> tuple[str, ...] | None:
        """All that a hook's or notifier's constructor takes; None if it takes any, or isn't such a class."""

    def operators(self) -> Iterator[OperatorFacts]:
        """All of them, which takes a while."""

    def decorator(self, name: str) -> OperatorFacts | None:
        """The facts of the class behind `@task.<name>`."""

    def config_default(self, section: str, key: str) -> str | None:
        """Airflow's default for a setting, unless it has none or it depends on the host."""
