"""Turns what a class's construction was seen to do into OperatorFacts."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import Literal

from leoflow_compiler.catalog.operator_records import BASE_OPERATOR, BASE_SENSOR
from leoflow_compiler.tools.catalog_builder.base_arguments import PLUMBING, base_arguments
from leoflow_compiler.tools.catalog_builder.conditions.statements import refusals_of
from leoflow_compiler.tools.catalog_builder.constructor import ROOTS, Construction, root_parameters
from leoflow_compiler.tools.catalog_builder.deferral import always_defers, deferring_flags
from leoflow_compiler.tools.catalog_builder.flows import ABSENT, Flow, Given, Known, sources
from leoflow_compiler.tools.catalog_builder.keeping import keeps
from leoflow_compiler.tools.catalog_builder.objects import (
    Catalogued,
    Class,
    Raised,
    Unknown,
    in_order,
    literal,
)
from leoflow_compiler.tools.catalog_builder.program import Program
from leoflow_compiler.tools.catalog_builder.syntax import (
    assigned_names,
    decorator_names,
    last_name,
    strings_in,
)
from leoflow_shim.core.facts import Attribute, OperatorFacts, Parameter


def operator_facts(program: Program, cls: Class) -> OperatorFacts:
    paths = program.classes.paths(cls)
    bases = tuple(paths[1 : paths.index(BASE_OPERATOR) + 1])
    if cls.path in ROOTS:
        return OperatorFacts(cls.path, bases, root_parameters(program, cls), sensor=cls.path == BASE_SENSOR)
    construction = Construction(program, cls)
    template_fields = _templates(construction, "template_fields")
    base = base_arguments(construction)
    parameters = {
        name: parameter
        for name, parameter in construction.parameters.items()
        if not _is_passed_up(construction, name, parameter)
    }
    attributes = _attributes(construction, parameters, template_fields)
    for name, causes in base.computes.items():
        attributes.pop(name, None)
        if causes is not None:
            attributes[name] = Attribute(causes, verbatim=False)
    results, possible_results = _results(program, cls)
    defers = _defers(construction)
    refusals, consults = refusals_of(program, cls)
    return OperatorFacts(
        cls.path,
        bases,
        parameters,
        open_ended=construction.open_ended,
        presets=base.presets,
        forced=base.forced,
        computes=tuple(base.computes),
        attributes=attributes,
        keeps=keeps(construction, parameters),
        template_fields=template_fields,
        template_ext=_templates(construction, "template_ext"),
        results=results,
        possible_results=possible_results,
        sensor=BASE_SENSOR in paths,
        poke_only=_is_poke_only(program, cls),
        skips=_skips(program, cls),
        defers=defers,
        defers_with=_defers_with(construction, defers),
        refusals=refusals,
        consults=consults,
    )


def _is_passed_up(construction: Construction, name: str, parameter: Parameter) -> bool:
    if name in PLUMBING or name == "task_id":
        return True
    return name in sources(construction.base_arguments.get(name, Known(None))) and not parameter.required


def _attributes(
    construction: Construction, parameters: dict[str, Parameter], template_fields: tuple[str, ...]
) -> dict[str, Attribute]:
    accepted = {*parameters, *construction.base_arguments}
    attributes = {}
    for name in dict.fromkeys([*construction.attributes, *template_fields, *parameters]):
        flow = construction.read(name)
        is_usual = flow == construction.base_arguments.get(name) and sources(flow) == {name}
        if sources(flow) & accepted and (name in template_fields or name in parameters or not is_usual):
            attributes[name] = _attribute(flow, accepted)
    return attributes


def _attribute(flow: Flow, accepted: set[str]) -> Attribute:
    if isinstance(flow, Given):
        try:
            return Attribute(
                (flow.name,), fallback=None if flow.fallback is ABSENT else literal(flow.fallback)
            )
        except Unknown:
            pass
    return Attribute(tuple(sorted(sources(flow) & accepted)), verbatim=False)


def _templates(construction: Construction, name: str) -> tuple[str, ...]:
    program, cls = construction.program, construction.cls
    assigned = construction.attributes.get(name)
    try:
        value = assigned.value if isinstance(assigned, Known) else program.classes.attribute(cls, name)
        return (value,) if isinstance(value, str) else tuple(map(str, in_order(literal(value or ()))))
    except (Unknown, Raised):
        program.problems.append(f"{cls.path}.{name} can't be evaluated; the strings in it are used instead")
    found: list[str] = []
    for ancestor in program.classes.mro(cls):
        value = program.classes.own(ancestor).get(name)
        if isinstance(value, list | tuple):
            found += value
            break
        for node in ancestor.node.body if isinstance(ancestor, Class) else ():
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and name in assigned_names([node]):
                found += strings_in(node.value)
    return tuple(dict.fromkeys(found))


def _catalogued_bases(program: Program, cls: Class) -> list[OperatorFacts]:
    paths = [base.path for base in program.classes.mro(cls) if isinstance(base, Catalogued)]
    return [facts for path in paths if program.fallback and (facts := program.fallback.operator(path))]


def _is_poke_only(program: Program, cls: Class) -> bool:
    nodes = [base.node for base in program.classes.mro(cls) if isinstance(base, Class)]
    decorated = any("poke_mode_only" in decorator_names(node) for node in nodes)
    return decorated or any(facts.poke_only for facts in _catalogued_bases(program, cls))


def _results(program: Program, cls: Class) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The properties that are the task's result, and those that may be."""
    certain: set[str] = set()
    possible: set[str] = set()
    for facts in _catalogued_bases(program, cls):
        certain.update(facts.results)
        possible.update(facts.possible_results)
    for base in program.classes.mro(cls):
        for node in base.node.body if isinstance(base, Class) else ():
            if not isinstance(node, ast.FunctionDef) or node.name == "output":
                continue
            if not {"property", "cached_property"} & {*decorator_names(node)}:
                continue
            if ast.unparse(node.body[-1]) in ("return self.output", "return XComArg(self)"):
                certain.add(node.name)
            elif re.search(r"\bself\.output\b|XComArg\(", ast.unparse(node)):
                possible.add(node.name)
    return tuple(sorted(certain)), tuple(sorted(possible))


def _skips(program: Program, cls: Class) -> Literal["branch", "skip"] | None:
    names = {path.rpartition(".")[2] for path in program.classes.paths(cls)}
    if "SkipMixin" not in names:
        return None
    if "BranchMixIn" in names or any(facts.skips == "branch" for facts in _catalogued_bases(program, cls)):
        return "branch"
    for base in program.classes.mro(cls):
        if isinstance(base, Class) and _has_call(base.node, "skip_all_except"):
            return "branch"
    return "skip"


def _has_call(body: ast.AST, name: str) -> bool:
    return any(isinstance(node, ast.Call) and last_name(node) == name for node in ast.walk(body))


def _defers_with(construction: Construction, defers: str | None) -> tuple[Mapping[str, bool], ...]:
    if defers != "switch":
        return deferring_flags(construction, {})
    # Besides the switch, only a flag that the author has to turn on is of interest.
    if always_defers(construction):
        return ()
    return deferring_flags(construction, {"deferrable": False})


def _defers(construction: Construction) -> Literal["switch", "always"] | None:
    switch = construction.attributes.get("deferrable")
    if switch == Known(True):
        return "always"
    if "deferrable" in construction.parameters and switch != Known(False):
        is_ignored = not any("deferrable" in sources(flow) for flow in construction.attributes.values())
        return "always" if is_ignored and always_defers(construction) else "switch"
    return "always" if always_defers(construction) else None
