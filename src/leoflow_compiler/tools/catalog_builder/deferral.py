"""With which arguments an operator hands its work to a trigger."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from leoflow_compiler.tools.catalog_builder.constructor import ROOTS, Construction
from leoflow_compiler.tools.catalog_builder.flow_expressions import FlowReader
from leoflow_compiler.tools.catalog_builder.flows import Given, Known
from leoflow_compiler.tools.catalog_builder.objects import Catalogued, Class, Function
from leoflow_compiler.tools.catalog_builder.syntax import last_name


def always_defers(construction: Construction) -> bool:
    """Whether `execute` gets to a deferral that none of the operator's flags has to turn on."""
    return _Search(construction, {}).method("execute", None)


def deferring_flags(construction: Construction, fixed: Mapping[str, bool]) -> tuple[Mapping[str, bool], ...]:
    """The combinations of boolean arguments with which `execute` may defer, if it depends on any."""
    if not _Search(construction, fixed, others_open=True).method("execute", None):
        return ()
    outcomes: list[tuple[dict[str, bool], bool]] = []
    pending: list[dict[str, bool]] = [dict(fixed)]
    while pending:
        flags = pending.pop()
        search = _Search(construction, flags)
        defers = search.method("execute", None)
        if search.asked:
            pending += [{**flags, search.asked[0]: value} for value in (False, True)]
        else:
            outcomes.append((flags, defers))
    deferring = tuple(flags for flags, defers in outcomes if defers)
    return () if len(deferring) == len(outcomes) else deferring


class _Search:
    """Looks for a deferral with these values of boolean arguments, and the defaults of the others.

    With `others_open`, the others may be true or false.
    """

    def __init__(
        self, construction: Construction, flags: Mapping[str, bool], others_open: bool = False
    ) -> None:
        self._construction = construction
        self._flags = flags
        self._others_open = others_open
        # The other boolean arguments that a condition on the way asked about.
        self.asked: list[str] = []
        self._answers: dict[Function, bool] = {}

    def method(self, name: str, after: Class | None) -> bool:
        program, cls = self._construction.program, self._construction.cls
        found = program.classes.method(cls, name, after)
        if found is None or found[0].path in ROOTS:
            return name == "execute" and self._catalogued_base_defers()
        owner, function = found
        if function not in self._answers:
            self._answers[function] = False
            self._answers[function] = self._block(
                FlowReader(self._construction, owner, function.scope, {}), function.node.body
            )
        return self._answers[function]

    def _catalogued_base_defers(self) -> bool:
        program = self._construction.program
        for base in program.classes.mro(self._construction.cls):
            if (
                isinstance(base, Catalogued)
                and program.fallback
                and (facts := program.fallback.operator(base.path))
            ):
                if not facts.defers_with:
                    return facts.defers == "always"
                return any(self._has_flags(flags) for flags in facts.defers_with)
        return False

    def _has_flags(self, flags: Mapping[str, bool]) -> bool:
        for name, wanted in flags.items():
            flow = self._construction.read(name)
            if isinstance(flow, Given) and self._flag(flow) not in (wanted, None):
                return False
            if isinstance(flow, Known) and bool(flow.value) != wanted:
                return False
        return True

    def _flag(self, flow: Given) -> bool | None:
        if flow.name in self._flags:
            return self._flags[flow.name]
        self.asked.append(flow.name)
        return None if self._others_open else bool(flow.omitted)

    def _block(self, reader: FlowReader, body: list[ast.stmt]) -> bool:
        for index, node in enumerate(body):
            if isinstance(node, ast.If):
                if self._node(reader, node.test):
                    return True
                answer = self._answer(reader, node.test)
                if answer is not None:
                    return self._block(reader, [*(node.body if answer else node.orelse), *body[index + 1 :]])
            if self._node(reader, node):
                return True
            if isinstance(node, ast.Return | ast.Raise):
                break
        return False

    def _answer(self, reader: FlowReader, test: ast.expr) -> bool | None:
        match test:
            case ast.UnaryOp(op=ast.Not()):
                answer = self._answer(reader, test.operand)
                return None if answer is None else not answer
            case ast.BoolOp():
                decisive = isinstance(test.op, ast.Or)
                answers = {self._answer(reader, part) for part in test.values}
                return decisive if decisive in answers else None if None in answers else not decisive
        # A call may change state, and its result is no flag.
        if any(isinstance(part, ast.Call) for part in ast.walk(test)):
            return None
        if isinstance(flow := reader.flow(test), Given) and isinstance(flow.omitted, bool):
            return self._flag(flow)
        condition = reader.condition(test)
        is_state = any(
            isinstance(part, ast.Attribute) and part.attr != "deferrable" for part in ast.walk(test)
        )
        return condition if isinstance(condition, bool) and not is_state else None

    def _node(self, reader: FlowReader, node: ast.AST) -> bool:
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(id="self"), attr=name)):
                if name == "defer" or self.method(name, None):
                    return True
            case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr=name)):
                if self.method(name, reader.owner):
                    return True
            case ast.Raise() if last_name(node.exc) == "TaskDeferred":
                return True
        for _, child in ast.iter_fields(node):
            children = child if isinstance(child, list) else [child]
            if children and isinstance(children[0], ast.stmt):
                if self._block(reader, children):
                    return True
            elif any(self._node(reader, part) for part in children if isinstance(part, ast.AST)):
                return True
        return False
