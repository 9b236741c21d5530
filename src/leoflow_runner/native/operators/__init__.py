"""The operators that run natively. To promote another, add a module here that has an `OPERATOR`."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from leoflow_artifact.model import Task


@dataclass(frozen=True)
class Operator:
    # Its class's path, or for a decorated task the `type`.
    names: Collection[str]
    # Takes the rendered arguments and the context, and gives the result.
    execute: Callable[[dict[str, Any], dict[str, Any]], Any] = lambda arguments, context: None
    # The arguments that it honours, with their defaults.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    templated: Collection[str] = ()
    # Endings that make a templated text the name of a file.
    template_ext: tuple[str, ...] = ()
    # Arguments that are functions, which are called with what they ask of the context.
    functions: Collection[str] = ()
    # Runs code or commands that the project's declared packages may be there for.
    uses_packages: bool = False
    # Given the unrendered arguments, raises NeedsAirflow; else loads what `execute` will need, and fills in
    # the arguments that the class's constructor derives from others.
    check: Callable[[dict[str, Any]], None] = lambda arguments: None


@cache
def _by_name() -> dict[str, Operator]:
    modules = (
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return {name: module.OPERATOR for module in modules for name in module.OPERATOR.names}


def operator_for(task: Task) -> Operator | None:
    return _by_name().get(task.operator_class or task.type)
