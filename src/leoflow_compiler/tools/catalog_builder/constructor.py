"""Follows the construction of an operator up its MRO, with the author's arguments as unknowns."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Final

from leoflow_compiler.catalog.operator_records import BASE_OPERATOR, BASE_SENSOR
from leoflow_compiler.tools.catalog_builder.classes import Ancestor
from leoflow_compiler.tools.catalog_builder.expressions import ExpressionEvaluator
from leoflow_compiler.tools.catalog_builder.flow_statements import MethodRun
from leoflow_compiler.tools.catalog_builder.flows import (
    ABSENT,
    Flow,
    Given,
    Keywords,
    Known,
    Mixed,
    Question,
    copy_of,
    either,
    mix,
    or_default,
    sources,
)
from leoflow_compiler.tools.catalog_builder.objects import (
    OPAQUE,
    Catalogued,
    Class,
    ForeignName,
    Function,
    Raised,
    Unknown,
    literal,
)
from leoflow_compiler.tools.catalog_builder.program import Program
from leoflow_compiler.tools.catalog_builder.syntax import decorator_names, signature, strings_in
from leoflow_shim.core.facts import OperatorFacts, Parameter

ROOTS: Final = (BASE_OPERATOR, BASE_SENSOR)
_DEEPEST_CALL = 4
_SELF = Mixed()
_WITHOUT_CONSTRUCTOR = {"abc.ABC", "typing.Generic", "typing.Protocol"}
_GENERATES_CONSTRUCTOR = {"dataclass", "define"}


class Construction:
    """What one operator class's constructors do with the author's arguments. None of their code is run."""

    def __init__(self, program: Program, cls: Class, omitted: frozenset[str] = frozenset()) -> None:
        """The author is taken to leave out the `omitted` arguments, and may give any other."""
        self.program = program
        self.cls = cls
        # What the author may pass, besides the arguments of BaseOperator and BaseSensorOperator.
        self.parameters: dict[str, Parameter] = {}
        # What reaches each argument of those two. Their constructors are taken to store it by its name.
        self.base_arguments: dict[str, Flow] = {}
        self.attributes: dict[str, Flow] = {}
        # Arguments that it changes in place, and those that a catalogued base reworks.
        self.modified: set[str] = set()
        self.reworked: set[str] = set()
        self.open_ended = False
        self.open_conditions = 0
        self._rejects_strangers = False
        self._overwritten: set[str] = set()
        self._calls: list[Function] = []
        self._initialise(program.classes.mro(cls), [], Keywords(has_rest=True, taken=omitted))
        self.open_ended |= not self._rejects_strangers

    def read(self, name: str) -> Flow:
        getter = self.program.classes.method(self.cls, name)
        if self.attributes.get(name) == Known(ABSENT) and name == "execution_timeout":
            # Its default is a setting, which Airflow leaves empty.
            return Known(None)
        if name in self.attributes:
            return self.attributes[name]
        if getter and decorator_names(getter[1].node) & {"property", "cached_property"}:
            before = dict(self.attributes)
            result = self.run_helper(*getter, [_SELF], Keywords())
            self.attributes = before
            return result
        try:
            return Known(self.program.classes.attribute(self.cls, name))
        except (Unknown, Raised):
            return Mixed()

    def write(self, name: str, flow: Flow) -> None:
        if setter := self.program.classes.method(self.cls, f"{name}.setter"):
            self.run_helper(*setter, [_SELF, flow], Keywords())
        else:
            self.attributes[name] = flow

    def call(self, name: str, positional: list[Flow], keywords: Keywords, after: Class | None = None) -> Flow:
        order = self.program.classes.mro(self.cls)
        if name == "__init__" and after in order:
            self._initialise(order[order.index(after) + 1 :], positional, keywords)
            return Known(None)
        method = self.program.classes.method(self.cls, name, after)
        if method is None:
            return mix([*positional, keywords])
        receiver = [] if "staticmethod" in decorator_names(method[1].node) else [_SELF]
        return self.run_helper(*method, [*receiver, *positional], keywords)

    def initialise_as(self, base: object, positional: list[Flow], keywords: Keywords) -> Flow:
        if isinstance(base, Class | Catalogued | ForeignName):
            self._initialise(self.program.classes.mro(base), positional, keywords)
        return Known(None)

    def overwrite(self, keywords: Keywords, name: str) -> None:
        """`kwargs[name] = ...`, after which the author's argument of that name is harmless."""
        if keywords.has_rest and name in sources(keywords.get(name)):
            self._overwritten.add(name)

    def take(self, keywords: Keywords, name: str, default: Flow) -> Flow:
        """`kwargs.pop(name)`, which makes the name a parameter."""
        if default == Known(ABSENT):
            parameter = Parameter(required=not self.open_conditions)
        else:
            parameter = _optional(default.value if isinstance(default, Known) else OPAQUE, "...")
        # After `super().__init__(**kwargs)` it is too late.
        if not self._rejects_strangers:
            self._accept(name, keywords.get(name), parameter)
        return or_default(keywords.get(name), default)

    def _accept(self, name: str, incoming: Flow, parameter: Parameter) -> None:
        """Notes a parameter if what the author gives under its name can get this far."""
        is_accepted = name in sources(incoming) or name in self._overwritten
        if name in self.parameters or not is_accepted or name.startswith("_airflow_"):
            return
        if not isinstance(incoming, Given):
            parameter = Parameter(computed="...") if parameter.required else parameter
        elif incoming.omitted is not ABSENT:
            parameter = _optional(incoming.omitted, "...")
        self.parameters[name] = parameter

    def _initialise(self, order: list[Ancestor], positional: list[Flow], keywords: Keywords) -> None:
        self.open_ended |= keywords.blurred and keywords.has_rest
        for index, cls in enumerate(order):
            if cls.path in ROOTS:
                self._initialise_root(cls, order[index + 1 :], keywords)
            elif isinstance(cls, Catalogued):
                facts = self.program.fallback.operator(cls.path) if self.program.fallback else None
                if facts is None:
                    # The catalog doesn't say whether a mixin has a constructor.
                    self.open_ended |= keywords.has_rest
                    continue
                covered = [base for base in self.program.classes.mro(cls) if base.path not in ROOTS]
                self._initialise_from(
                    facts, [base for base in order[index:] if base not in covered], keywords
                )
            elif isinstance(cls, ForeignName):
                self.open_ended |= keywords.has_rest and cls.path not in _WITHOUT_CONSTRUCTOR
                continue
            elif isinstance(function := self.program.classes.own(cls).get("__init__"), Function):
                self._run(cls, function, [_SELF, *positional], keywords)
            else:
                self.open_ended |= keywords.has_rest and bool(
                    decorator_names(cls.node) & _GENERATES_CONSTRUCTOR
                )
                continue
            return

    def _initialise_root(self, root: Ancestor, rest: list[Ancestor], keywords: Keywords) -> None:
        names = root_parameters(self.program, root)
        received = {name: keywords.get(name) for name in names}
        if root.path == BASE_OPERATOR:
            self._rejects_strangers |= keywords.has_rest
            # It calls `super().__init__()`, which reaches mixins that are listed after it.
            inherited = self.program.classes.mro(root)
            self._initialise([cls for cls in rest if cls not in inherited], [], Keywords())
        else:
            self._initialise(rest, [], keywords.without(*names))
        self.base_arguments.update(received)
        self.attributes.update(received)

    def _initialise_from(self, facts: OperatorFacts, rest: list[Ancestor], keywords: Keywords) -> None:
        """Does what the constructor of a class is recorded to do."""
        self.open_ended |= facts.open_ended and keywords.has_rest
        bound = {}
        for name, parameter in facts.parameters.items():
            self._accept(name, keywords.get(name), parameter)
            unreadable = parameter.required or parameter.computed is not None
            bound[name] = or_default(keywords.get(name), Mixed() if unreadable else Known(parameter.default))
            if name not in facts.keeps:
                self.reworked |= sources(bound[name])
            elif facts.keeps[name] == "modified":
                self.modified |= sources(bound[name])
        passed = keywords.without(*bound)
        for name, value in facts.presets.items():
            passed = passed.with_entry(name, or_default(keywords.get(name), Known(value)))
        for name, value in facts.forced.items():
            passed = passed.with_entry(name, Known(value))
        for name in facts.computes:
            passed = passed.with_entry(name, mix([keywords.get(name)]))
        self._initialise(rest, [], passed)
        for name, attribute in facts.attributes.items():
            flows = [bound.get(parameter) or keywords.get(parameter) for parameter in attribute.parameters]
            flow = flows[0] if attribute.verbatim else mix(flows)
            keeping = facts.keeps.get(attribute.parameters[0]) if len(flows) == 1 else None
            if keeping == "copy" or keeping == "deepcopy":
                flow = copy_of(flows[0], keeping)
            elif isinstance(flow, Given) and (attribute.fallback is not None or keeping == "nonempty"):
                asks = "not None" if keeping == "same" else "truthy"
                flow = either(Question(flow.name, asks), flow, Known(attribute.fallback))
            self.attributes[name] = flow

    def run_helper(
        self, owner: Class, function: Function, positional: list[Flow], keywords: Keywords
    ) -> Flow:
        helpers = [call for call in self._calls if call.node.name != "__init__"]
        # The SDK's own helpers validate and wire tasks up; they don't decide where an argument lands.
        if function in helpers or len(helpers) >= _DEEPEST_CALL or function.path.startswith("airflow.sdk."):
            return mix([*positional, keywords])
        return self._run(owner, function, positional, keywords)

    def _run(self, owner: Class, function: Function, positional: list[Flow], keywords: Keywords) -> Flow:
        arguments = function.node.args
        defaults = list(signature(arguments).items())
        variables: dict[str, Flow] = {}
        for index, (name, default) in enumerate(defaults):
            incoming = positional[index] if index < len(positional) else keywords.get(name)
            value = ABSENT if default is None else default_value(self.program, function, default)
            if function.node.name == "__init__":
                self._accept(name, incoming, _parameter(value, default))
            # A required argument is always there once the body runs.
            variables[name] = or_default(incoming, Mixed() if value in (OPAQUE, ABSENT) else Known(value))
        if arguments.vararg:
            variables[arguments.vararg.arg] = mix(positional[len(defaults) :])
        if arguments.kwarg:
            variables[arguments.kwarg.arg] = keywords.without(*variables)
        elif function.node.name == "__init__":
            self._rejects_strangers |= keywords.has_rest
        self._calls.append(function)
        result = MethodRun(self, owner, function.scope, variables).result(function.node.body)
        self._calls.pop()
        return result


def root_parameters(program: Program, root: Ancestor) -> dict[str, Parameter]:
    """The keywords of BaseOperator or of BaseSensorOperator itself."""
    constructor = program.classes.own(root).get("__init__")
    if isinstance(constructor, Function):
        return {
            name: _parameter(default and default_value(program, constructor, default), default)
            for name, default in list(signature(constructor.node.args).items())[1:]
        }
    facts = program.fallback.operator(root.path) if program.fallback else None
    return dict(facts.parameters) if facts else {}


def _is_deferral_setting(default: ast.expr) -> bool:
    """The one setting that the catalog follows, since it decides whether hundreds of classes defer."""
    return isinstance(default, ast.Call) and strings_in(default)[:2] == ["operators", "default_deferrable"]


def default_value(program: Program, function: Function, default: ast.expr) -> object:
    if _is_deferral_setting(default):
        return False
    try:
        return ExpressionEvaluator(program, function.scope).value(default)
    except (Unknown, Raised):
        return OPAQUE


def _parameter(value: object, default: ast.expr | None) -> Parameter:
    if default is None:
        return Parameter(required=True)
    return replace(_optional(value, ast.unparse(default)), from_setting=_is_deferral_setting(default))


def _optional(value: object, source: str) -> Parameter:
    try:
        return Parameter(default=literal(value))
    except Unknown:
        return Parameter(computed=source)
