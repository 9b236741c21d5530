"""What an operator class takes, from the catalog or from the source of a subclass."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from leoflow_compiler.catalog.operator_records import BASE_OPERATOR, BASE_SENSOR
from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.tools.catalog_browser import CatalogEntry, summarize, templated_arguments
from leoflow_shim.core.facts import Parameter


class Signature(NamedTuple):
    name: str
    # Markdown that says where the class comes from.
    origin: str
    own: dict[str, Parameter]
    # Those that every operator or sensor takes.
    common: dict[str, Parameter]
    templated: frozenset[str]
    # False for a mixin.
    is_operator: bool = True

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Its own come first."""
        return self.own | {name: one for name, one in self.common.items() if name not in self.own}


# Finds a class by its name in the file that defines the subclass.
Find = Callable[[str], Signature | None]


def of_catalog_class(entry: CatalogEntry, catalog: Catalog) -> Signature:
    own = dict(entry.facts.parameters)
    for name, value in entry.facts.presets.items():
        own[name] = Parameter(default=value)
    common: dict[str, Parameter] = {}
    for base in (BASE_SENSOR, BASE_OPERATOR) if entry.facts.sensor else (BASE_OPERATOR,):
        if facts := catalog.operator(base):
            for name, parameter in facts.parameters.items():
                if name not in entry.facts.forced:
                    common.setdefault(name, parameter)
    if entry.facts.path in (BASE_SENSOR, BASE_OPERATOR):
        own = {}
    origin = f"```python\n{summarize(entry)['import']}\n```\nFrom {entry.provider or 'Airflow itself'}."
    return Signature(entry.name, origin, own, common, frozenset(templated_arguments(entry.facts)))


def of_own_class(definition: ast.ClassDef, origin: str, find: Find) -> Signature:
    bases = list(filter(None, (find(ast.unparse(base)) for base in definition.bases)))
    own: dict[str, Parameter] = {}
    common: dict[str, Parameter] = {}
    templated: frozenset[str] = frozenset()
    for base in reversed(bases):
        own, common = own | base.own, common | base.common
        templated = base.templated or templated
    for statement in definition.body:
        match statement:
            case ast.FunctionDef(name="__init__"):
                fixed = set(_keywords_passed_on(statement)) if statement.args.kwarg else {*own, *common}
                declared = dict(_parameters_of(statement))
                inherited = {name: one for name, one in own.items() if name not in {*fixed, *declared}}
                own = declared | inherited
                common = {name: one for name, one in common.items() if name not in fixed}
            case ast.Assign([ast.Name("template_fields")], value):
                templated = frozenset(_fields_in(value, find))
            case ast.AnnAssign(ast.Name("template_fields"), _, ast.expr() as value):
                templated = frozenset(_fields_in(value, find))
    is_operator = any(base.is_operator for base in bases)
    return Signature(definition.name, origin, own, common, templated, is_operator)


def _parameters_of(constructor: ast.FunctionDef) -> Iterator[tuple[str, Parameter]]:
    arguments = constructor.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    pairs = list(zip(positional, defaults, strict=True))[1:]
    for argument, default in (*pairs, *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)):
        yield argument.arg, _with_default(default)
    keywords = arguments.kwarg.arg if arguments.kwarg else None
    for node in ast.walk(constructor):
        match node:
            case ast.Call(
                ast.Attribute(ast.Name(owner), "setdefault" | "pop"), [ast.Constant(str(name)), *rest]
            ):
                if owner == keywords:
                    yield name, _with_default(next(iter(rest), None))


def _with_default(default: ast.expr | None) -> Parameter:
    return Parameter(computed=ast.unparse(default)) if default else Parameter(required=True)


def _keywords_passed_on(constructor: ast.FunctionDef) -> Iterator[str]:
    """The author can't give these too."""
    for node in ast.walk(constructor):
        match node:
            case ast.Call(ast.Attribute(attr="__init__"), _, keywords):
                yield from (keyword.arg for keyword in keywords if keyword.arg)
            case ast.Subscript(ast.Name(owner), ast.Constant(str(name)), ast.Store()):
                if constructor.args.kwarg and owner == constructor.args.kwarg.arg:
                    yield name


def _fields_in(value: ast.expr, find: Find) -> Iterator[str]:
    for node in ast.walk(value):
        match node:
            case ast.Constant(str(name)):
                yield name
            case ast.Attribute(owner, "template_fields"):
                if other := find(ast.unparse(owner)):
                    yield from other.templated
