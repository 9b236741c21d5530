"""Whether an operator with no `deferrable` switch hands its work to a trigger."""

from __future__ import annotations

import ast

from leoflow_compiler.catalog.build.constructor import ROOTS, Construction
from leoflow_compiler.catalog.build.flow_expressions import FlowReader
from leoflow_compiler.catalog.build.flows import Given
from leoflow_compiler.catalog.build.objects import Catalogued, Class, Function
from leoflow_compiler.catalog.build.syntax import last_name


def always_defers(construction: Construction) -> bool:
    """Whether `execute` gets to a deferral that none of the operator's flags has to turn on."""
    return _Search(construction).method("execute", None)


class _Search:
    def __init__(self, construction: Construction) -> None:
        self._construction = construction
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
                return facts.defers == "always"
        return False

    def _block(self, reader: FlowReader, body: list[ast.stmt]) -> bool:
        for index, node in enumerate(body):
            if isinstance(node, ast.If):
                if self._node(reader, node.test):
                    return True
                answer = self._with_default_flags(reader, node.test)
                if answer is not None:
                    return self._block(reader, [*(node.body if answer else node.orelse), *body[index + 1 :]])
            if self._node(reader, node):
                return True
            if isinstance(node, ast.Return | ast.Raise):
                break
        return False

    def _with_default_flags(self, reader: FlowReader, test: ast.expr) -> bool | None:
        match test:
            case ast.UnaryOp(op=ast.Not()):
                answer = self._with_default_flags(reader, test.operand)
                return None if answer is None else not answer
            case ast.BoolOp():
                decisive = isinstance(test.op, ast.Or)
                answers = {self._with_default_flags(reader, part) for part in test.values}
                return decisive if decisive in answers else None if None in answers else not decisive
        # A call may change state, and its result is no flag.
        if any(isinstance(part, ast.Call) for part in ast.walk(test)):
            return None
        if isinstance(flow := reader.flow(test), Given) and isinstance(flow.omitted, bool):
            return flow.omitted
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
