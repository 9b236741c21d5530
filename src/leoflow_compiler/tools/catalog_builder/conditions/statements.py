"""Follows a constructor's statements, and notes what leads to each `raise`."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from leoflow_compiler.tools.catalog_builder.conditions.calls import Calls
from leoflow_compiler.tools.catalog_builder.conditions.terms import UNKNOWN, Keywords
from leoflow_compiler.tools.catalog_builder.conditions.trace import SELF, Trace
from leoflow_compiler.tools.catalog_builder.constructor import default_value
from leoflow_compiler.tools.catalog_builder.objects import Class, Function, Link, Member, Raised, Unknown
from leoflow_compiler.tools.catalog_builder.program import Program
from leoflow_compiler.tools.catalog_builder.syntax import decorator_names, last_name, signature, statements
from leoflow_shim.core.facts import Refusal

_RESULT = "return"
_DEEPEST_CALL = 5
_MOST_CALLS = 400
_TRANSPARENT = {"staticmethod", "classmethod", "property", "cached_property", "setter", "cache", "lru_cache"}
_JUMPS = (ast.Return, ast.Continue, ast.Break)


def refusals_of(program: Program, cls: Class) -> tuple[tuple[Refusal, ...], tuple[str, ...]]:
    """The conditions under which the class's constructor raises, and the members that they rest on."""
    constructor = program.classes.method(cls, "__init__")
    trace = Trace(program, cls)
    # Only its scope is used, so any function will do for a class that inherits its constructor.
    caller = constructor[1] if constructor else Function(ast.FunctionDef("__init__"), cls.scope)  # type: ignore[call-arg]
    Statements(trace, caller, cls).initialise(program.classes.mro(cls), [], Keywords(has_rest=True))
    if not trace.refusals:
        return (), ()
    # The rest are plain attributes, which the constructor sets before it reads them.
    consulted = [name for name in sorted(trace.members) if program.classes.provider(cls, name)]
    return tuple(trace.refusals), tuple(consulted)


def _contains(body: Sequence[ast.AST], kinds: tuple[type[ast.AST], ...]) -> bool:
    return any(isinstance(node, kinds) for node in statements(body))


class Statements(Calls):
    """Each method that runs statements returns whether they always raise."""

    def follow(self, function: Function, owner: Class | None, args: list[Any], keywords: Keywords) -> Any:
        trace, node = self.trace, function.node
        is_constructor = node.name == "__init__"
        is_plain = isinstance(node, ast.FunctionDef) and decorator_names(node) <= _TRANSPARENT
        too_deep = len(trace.calls) >= _DEEPEST_CALL or trace.frames > _MOST_CALLS or function in trace.calls
        is_lazy = _is_generator(node) and function not in trace.exhausted
        if not is_constructor and (too_deep or not is_plain or is_lazy):
            if SELF in args:
                trace.forget_instance()
            return UNKNOWN
        callee = Statements(trace, function, owner)
        callee._take(args, keywords)
        outer = trace.calls
        trace.calls = outer if is_constructor else [*outer, function]
        raises = callee._block(node.body)
        trace.calls = outer
        result = trace.variables[callee.frame, _RESULT]
        trace.variables = {key: value for key, value in trace.variables.items() if key[0] != callee.frame}
        return UNKNOWN if raises or _is_generator(node) else result

    def _take(self, args: list[Any], keywords: Keywords) -> None:
        arguments = self.function.node.args
        count = len(arguments.posonlyargs) + len(arguments.args)
        source = "arg" if self.function.node.name == "__init__" else "keyword"
        values: dict[str, Any] = {}
        for index, (name, default) in enumerate(signature(arguments).items()):
            if index < min(count, len(args)):
                values[name] = args[index]
            else:
                values[name] = keywords.get(name, self._default(default), source)
        if arguments.kwarg:
            values[arguments.kwarg.arg] = keywords.without(*values)
        if arguments.vararg:
            rest = ("tuple", *map(self.trace.term, args[count:]))
            values[arguments.vararg.arg] = UNKNOWN if keywords.is_blurred else rest
        for name, value in {**values, _RESULT: None}.items():
            self.trace.variables[self.frame, name] = value

    def _default(self, node: ast.expr | None) -> Any:
        if node is None:
            return UNKNOWN
        value = default_value(self.trace.program, self.function, node)
        return self.term(node) if isinstance(value, Member) else self.trace.term(self.trace.constant(value))

    def _block(self, body: Sequence[ast.stmt]) -> bool:
        for index, node in enumerate(body):
            rest = body[index + 1 :]
            match node:
                case ast.Raise():
                    self.trace.refuse(last_name(node.exc))
                    return True
                case ast.Return():
                    result = self.value(node.value) if node.value else None
                    self.trace.variables[self.frame, _RESULT] = result
                    return False
                case ast.Continue() | ast.Break():
                    return False
                case ast.If() if _contains([node], _JUMPS):
                    return self._if(node, rest)
                case ast.If():
                    if self._if(node, []):
                        return True
                case ast.Try() if _only_raises_again(node):
                    return self._block([*node.body, *node.orelse, *node.finalbody, *rest])
                case ast.For() | ast.Try() | ast.With() | ast.While() | ast.Match():
                    self._loop(node) if isinstance(node, ast.For) else self._skim(node)
                    if _contains([node], (ast.Return,) if isinstance(node, ast.For) else _JUMPS):
                        self.trace.forget_changes(lambda rest=rest: self._block(rest))  # type: ignore[misc]
                        self.trace.variables[self.frame, _RESULT] = UNKNOWN
                        return False
                case _:
                    self._simple(node)
        return False

    def _if(self, node: ast.If, rest: Sequence[ast.stmt]) -> bool:
        return self.trace.branch(
            self.term(node.test),
            lambda: self._block([*node.body, *rest]),
            lambda: self._block([*node.orelse, *rest]),
        )

    def _loop(self, node: ast.For) -> None:
        items = self.value(node.iter)
        self._skim(node)
        # Otherwise it isn't known which items are reached.
        if not _contains(node.body, (ast.Return, ast.Break)):
            before = dict(self.trace.variables)
            with self.trace.iterating(items) as item:
                self.bind(node.target, item)
                self._block(node.body)
            self.trace.variables = before

    def _skim(self, node: ast.stmt) -> None:
        """Forgets whatever a statement may change."""

        def run() -> None:
            for inner in statements([node]):
                if isinstance(inner, ast.stmt):
                    self._simple(inner)

        for part in ast.walk(node):
            if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                self.bind(part, UNKNOWN)
        self.trace.forget_changes(run)

    def _simple(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr():
                self.value(node.value)
            case ast.Assign():
                value = self.value(node.value)
                for target in node.targets:
                    self.bind(target, value)
            case ast.AnnAssign(value=ast.expr() as source):
                self.bind(node.target, self.value(source))
            case ast.AugAssign():
                # In place, a list takes operands that the plain operator refuses.
                self.trace.forget(self.value(node.target))
                self.bind(node.target, UNKNOWN)
            case ast.Delete():
                for target in node.targets:
                    self.bind(target, UNKNOWN)
            case ast.FunctionDef():
                nested = Function(node, self.function.scope)
                self.trace.closures[nested] = self.frame
                rebinds = _contains(node.body, (ast.Nonlocal,))
                self.trace.variables[self.frame, node.name] = UNKNOWN if rebinds else nested
            case ast.ImportFrom(module=str() as module, level=0):
                for alias in node.names:
                    self.trace.variables[self.frame, alias.asname or alias.name] = self._imported(
                        module, alias
                    )

    def _imported(self, module: str, alias: ast.alias) -> Any:
        try:
            return self.trace.constant(self.trace.program.force(Link(module, alias.name)))
        except (Unknown, Raised):
            return UNKNOWN


def _only_raises_again(node: ast.Try) -> bool:
    if _contains([*node.handlers, *node.finalbody], _JUMPS):
        return False
    return all(isinstance(handler.body[-1], ast.Raise) for handler in node.handlers)


def _is_generator(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    values = [getattr(inner, "value", None) for inner in statements(node.body)]
    return any(isinstance(value, ast.Yield | ast.YieldFrom) for value in values)
