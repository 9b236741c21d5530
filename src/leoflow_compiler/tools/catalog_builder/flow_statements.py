"""Follows arguments through the statements of a method, along both sides of every open condition."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass

from leoflow_compiler.tools.catalog_builder.flow_expressions import FlowReader
from leoflow_compiler.tools.catalog_builder.flows import (
    ABSENT,
    Flow,
    Keywords,
    Known,
    Mixed,
    Question,
    either,
    mix,
)


@dataclass(frozen=True)
class _State:
    variables: dict[str, Flow]
    attributes: dict[str, Flow]

    def merged(self, question: Question | None, other: _State) -> _State:
        variables = _merge(question, self.variables, other.variables)
        return _State(variables, _merge(question, self.attributes, other.attributes))


class MethodRun(FlowReader):
    """One call of a method. The states at all of its exits are merged into one."""

    def result(self, body: list[ast.stmt]) -> Flow:
        self._exits: list[tuple[_State, Flow]] = []
        if self._run(body):
            self._exits.append((self._state(), Known(None)))
        if not self._exits:
            return Mixed()
        state, result = self._exits[0]
        for other_state, other_result in self._exits[1:]:
            state, result = state.merged(None, other_state), either(None, result, other_result)
        self._restore(state)
        return result

    def _run(self, body: list[ast.stmt]) -> bool:
        """Whether the end of the block can be reached."""
        return all(map(self._statement, body))

    def _statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                for target, flow in zip(targets, [*map(self.flow, values)], strict=False):
                    self.store(target, flow)
            case ast.Assign():
                flow = self.flow(node.value)
                for target in node.targets:
                    self.store(target, flow)
            case ast.AnnAssign(value=ast.expr() as value):
                self.store(node.target, self.flow(value))
            case ast.AugAssign():
                self.store(node.target, self.flow(ast.BinOp(node.target, node.op, node.value)))
            case ast.FunctionDef():
                self.variables[node.name] = self.mix_of_parts(node)
            case ast.Expr(value=ast.Yield() | ast.YieldFrom()):
                self._exits.append((self._state(), self.flow(node.value)))
            case ast.Expr():
                self.flow(node.value)
            case ast.Delete(targets=[ast.Subscript(value=owner, slice=key)]):
                self.flow(ast.Call(ast.Attribute(owner, "pop"), [key], []))
            case ast.If():
                answer = self.condition(node.test)
                if isinstance(answer, bool):
                    return self._run(node.body if answer else node.orelse)
                if (
                    answer
                    and answer.asks == "given"
                    and not answer.negated
                    and isinstance(node.body[-1], ast.Raise)
                ):
                    self._refuse(answer.name)
                return self._branches(answer, node.body, node.orelse)
            case ast.For():
                self.store(node.target, mix([self.flow(node.iter)]))
                return self._branches(None, node.body, [])
            case ast.While():
                return self._branches(None, node.body, [])
            case ast.With():
                return self._run(node.body)
            case ast.Try():
                handlers = [handler.body for handler in node.handlers]
                return self._branches(None, [*node.body, *node.orelse], *handlers) and self._run(
                    node.finalbody
                )
            case ast.Match():
                return self._branches(None, *(case.body for case in node.cases), [])
            case ast.Return():
                result = self.flow(node.value) if node.value else Known(None)
                self._exits.append((self._state(), result))
                return False
            case ast.Raise():
                return False
        return True

    def _refuse(self, keyword: str) -> None:
        for name, flow in self.variables.items():
            if isinstance(flow, Keywords) and flow.has_rest:
                self.variables[name] = flow.without(keyword)

    def _branches(self, question: Question | None, *branches: list[ast.stmt]) -> bool:
        before = self._state()
        outcome = None
        self.construction.open_conditions += 1
        for branch in branches:
            self._restore(before)
            if self._run(branch):
                outcome = self._state() if outcome is None else outcome.merged(question, self._state())
        self.construction.open_conditions -= 1
        self._restore(outcome or before)
        return outcome is not None

    def _state(self) -> _State:
        return _State(dict(self.variables), dict(self.construction.attributes))

    def _restore(self, state: _State) -> None:
        self.variables = dict(state.variables)
        self.construction.attributes = dict(state.attributes)


def _merge(
    question: Question | None, then: Mapping[str, Flow], otherwise: Mapping[str, Flow]
) -> dict[str, Flow]:
    merged = {}
    for name in {**then, **otherwise}:
        one, other = then.get(name, Known(ABSENT)), otherwise.get(name, Known(ABSENT))
        merged[name] = either(question, one, other)
        if not isinstance(merged[name], Keywords):
            # Losing track of `kwargs` would lose every parameter of the bases.
            kwargs = (flow for flow in (one, other) if isinstance(flow, Keywords) and flow.has_rest)
            merged[name] = next(kwargs, merged[name])
    return merged
