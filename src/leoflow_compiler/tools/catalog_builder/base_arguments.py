"""What a class does to the arguments of BaseOperator and BaseSensorOperator."""

from __future__ import annotations

from dataclasses import dataclass, field

from leoflow_compiler.tools.catalog_builder.constructor import ROOTS, Construction, root_parameters
from leoflow_compiler.tools.catalog_builder.flows import ABSENT, Flow, Given, Known
from leoflow_compiler.tools.catalog_builder.objects import Member, Unknown, literal
from leoflow_shim.core.facts import Parameter

# Airflow's own wrapper around every constructor deals with these.
PLUMBING = frozenset({"dag", "default_args", "task_group"})


@dataclass
class BaseArguments:
    presets: dict[str, object] = field(default_factory=dict)
    forced: dict[str, object] = field(default_factory=dict)
    # With each, the arguments that set the computing off, or None if it always happens.
    computes: dict[str, tuple[str, ...] | None] = field(default_factory=dict)


def base_arguments(construction: Construction) -> BaseArguments:
    program = construction.program
    usual: dict[str, Parameter] = {}
    for root in program.classes.mro(construction.cls):
        if root.path in ROOTS:
            usual.update(root_parameters(program, root))
    result = BaseArguments()
    for name in sorted(construction.base_arguments.keys() - PLUMBING):
        flow = construction.attributes[name]
        try:
            if isinstance(flow, Known) and flow.value is not ABSENT:
                result.forced[name] = _plain(flow.value)
                continue
            if not isinstance(flow, Known) and not _is_own(flow, name):
                result.computes[name], flow = _causes(construction, name)
            default = (
                flow.omitted if isinstance(flow, Given) else flow.value if isinstance(flow, Known) else ABSENT
            )
            if default is ABSENT or usual[name].required:
                continue
            if usual[name] != Parameter(default=_plain(default)):
                result.presets[name] = _plain(default)
        except Unknown:
            result.computes[name] = None
    return result


def _causes(construction: Construction, name: str) -> tuple[tuple[str, ...], Flow]:
    """The fewest arguments to leave out for the computing not to happen, and the value then."""

    def without(omitted: set[str]) -> Flow | None:
        attempt = Construction(construction.program, construction.cls, frozenset(omitted))
        flow = attempt.attributes.get(name, Known(ABSENT))
        return flow if _is_own(flow, name) or (isinstance(flow, Known) and name in omitted) else None

    optional = [key for key, parameter in construction.parameters.items() if not parameter.required]
    others = sorted(construction.base_arguments.keys() - {name, *optional})
    omitted = {name, *optional, *others}
    if (flow := without(omitted)) is None:
        raise Unknown
    for group in ({name}, set(others), *({key} for key in (*optional, *others))):
        if group & omitted and (still := without(omitted - group)):
            omitted, flow = omitted - group, still
    return tuple(sorted(omitted)), flow


def _is_own(flow: Flow, name: str) -> bool:
    return isinstance(flow, Given) and flow.name == name


def _plain(value: object) -> object:
    return literal(value.value if isinstance(value, Member) else value)
