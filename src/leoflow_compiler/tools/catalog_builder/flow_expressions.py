"""Follows arguments through the expressions of a constructor or of a method that it calls."""

from __future__ import annotations

import ast
import builtins
from dataclasses import replace
from typing import TYPE_CHECKING

from leoflow_compiler.tools.catalog_builder.expressions import ExpressionEvaluator
from leoflow_compiler.tools.catalog_builder.flows import (
    ABSENT,
    REST,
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
from leoflow_compiler.tools.catalog_builder.objects import OPAQUE, Class, Function, Namespace, Raised, Unknown
from leoflow_compiler.tools.catalog_builder.syntax import container_of, decorator_names, last_name
from leoflow_shim.core.mutators import COLLECTION_MUTATORS

if TYPE_CHECKING:
    from leoflow_compiler.tools.catalog_builder.constructor import Construction

_SHALLOW_COPIERS = ("dict", "list", "set", "tuple", "frozenset", "copy", "copy.copy")
_DEEP_COPIERS = ("deepcopy", "copy.deepcopy")


class FlowReader:
    """Works out which of the author's arguments reach an expression, and in what form."""

    def __init__(
        self, construction: Construction, owner: Class, scope: Namespace, variables: dict[str, Flow]
    ) -> None:
        self.scope = scope
        self.construction = construction
        self.owner = owner
        self.variables = variables

    def flow(self, node: ast.expr) -> Flow:
        match node:
            case ast.Name(id=name) if name in self.variables:
                return self.variables[name]
            case ast.Attribute(value=ast.Name(id="self"), attr=name):
                return self.construction.read(name)
            case ast.Attribute(value=ast.Name(id=name), attr=key) if (
                isinstance(record := self.variables.get(name), Keywords) and key in record.entries
            ):
                return record.entries[key]
            case ast.BinOp(op=ast.BitOr()):
                left, right = self.flow(node.left), self.flow(node.right)
                if isinstance(left, Keywords) or isinstance(right, Keywords):
                    return _as_keywords(left).updated(_as_keywords(right))
            case ast.NamedExpr():
                self.variables[node.target.id] = self.flow(node.value)
                return self.variables[node.target.id]
            case ast.BoolOp(op=ast.Or(), values=[first, *rest]):
                return self._choose(first, first, rest[0] if len(rest) == 1 else ast.BoolOp(ast.Or(), rest))
            case ast.IfExp():
                return self._choose(node.test, node.body, node.orelse)
            case ast.Dict(keys=[None], values=[whole]) | ast.List(elts=[ast.Starred(value=whole)]) if (
                isinstance(given := self.flow(whole), Given)
            ):
                return copy_of(given, "copy")
            case ast.Dict() if node.keys:
                return self._dict(node)
            case ast.Subscript(slice=ast.Constant(value=str(key))):
                if isinstance(container := self.flow(node.value), Keywords):
                    return container.get(key)
            case ast.Call():
                return self._call(node)
            case ast.Lambda():
                return Mixed()
        return self._static(node) or self.mix_of_parts(node)

    def condition(self, node: ast.expr) -> bool | Question | None:
        """The condition's truth if no argument can change it, else what it asks, if that is simple."""
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return _negated(self.condition(node.operand))
            case ast.BoolOp():
                decisive = isinstance(node.op, ast.Or)
                open_parts = [part for part in map(self.condition, node.values) if part is not (not decisive)]
                if decisive in open_parts or not open_parts:
                    return decisive if open_parts else not decisive
                return open_parts[0] if len(open_parts) == 1 else None
            case ast.Compare(ops=[ast.Is() | ast.IsNot() as op], comparators=[ast.Constant(value=None)]):
                answer = _ask(self.flow(node.left), "not None")
                return _negated(answer) if isinstance(op, ast.Is) else answer
            case ast.Compare(left=ast.Constant(value=str(key)), ops=[ast.In() | ast.NotIn() as op]):
                if isinstance(container := self.flow(node.comparators[0]), Keywords):
                    answer = _ask(container.get(key), "given")
                    return _negated(answer) if isinstance(op, ast.NotIn) else answer
        return _ask(self.flow(node), "truthy")

    def store(self, target: ast.expr, flow: Flow) -> None:
        match target:
            case ast.Name(id=name):
                self.variables[name] = flow
            case ast.Attribute(value=ast.Name(id="self"), attr=name):
                self.construction.write(name, flow)
            case ast.Tuple() | ast.List():
                for element in target.elts:
                    self.store(element, mix([flow]))
            case ast.Subscript(value=container, slice=ast.Constant(value=str(key))) if isinstance(
                keywords := self.flow(container), Keywords
            ):
                self.construction.overwrite(keywords, key)
                self.store(container, keywords.with_entry(key, flow))
            case ast.Subscript():
                self._absorb(container_of(target), flow)

    def arguments(self, node: ast.Call) -> tuple[list[Flow], Keywords]:
        positional = [self.flow(arg) for arg in node.args if not isinstance(arg, ast.Starred)]
        named = {keyword.arg: self.flow(keyword.value) for keyword in node.keywords if keyword.arg}
        keywords = Keywords()
        for keyword in node.keywords:
            if keyword.arg is None:
                keywords = keywords.updated(_as_keywords(self.flow(keyword.value)))
        return positional, replace(keywords, entries={**keywords.entries, **named})

    def _absorb(self, container: ast.expr, flow: Flow) -> None:
        if isinstance(container, ast.Name | ast.Attribute):
            before = self.flow(container)
            if isinstance(before, Given):
                self.construction.modified.add(before.name)
            is_kwargs = isinstance(before, Keywords) and before.has_rest
            self.store(
                container, replace(_as_keywords(before), blurred=True) if is_kwargs else mix([before, flow])
            )

    def _choose(self, test: ast.expr, then: ast.expr, otherwise: ast.expr) -> Flow:
        answer = self.condition(test)
        if isinstance(answer, bool):
            return self.flow(then if answer else otherwise)
        return either(answer, self.flow(then), self.flow(otherwise))

    def _dict(self, node: ast.Dict) -> Flow:
        result = Keywords()
        for key, value in zip(node.keys, node.values, strict=True):
            flow = self.flow(value)
            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                result = result.with_entry(key.value, flow)
            elif key is None and isinstance(flow, Keywords):
                result = result.updated(flow)
            else:
                return self.mix_of_parts(node)
        return self._static(node) or result

    def _call(self, node: ast.Call) -> Flow:
        match node.func:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr=name):
                return self.construction.call(name, *self.arguments(node), after=self.owner)
            case ast.Attribute(value=ast.Name(id="self"), attr=name):
                return self.construction.call(name, *self.arguments(node))
            case ast.Attribute(value=base, attr="__init__") if isinstance(start := self.flow(base), Known):
                positional, keywords = self.arguments(node)
                return self.construction.initialise_as(start.value, positional[1:], keywords)
            case ast.Attribute(value=owner, attr=name) if name in COLLECTION_MUTATORS or name in (
                "get",
                "copy",
            ):
                if result := self._collection_method(owner, name, node):
                    return result
            case ast.Name(id="cast") if len(node.args) == 2:
                return self.flow(node.args[1])
            case ast.Name(id="setattr") if len(node.args) == 3 and last_name(node.args[0]) == "self":
                if isinstance(key := self.flow(node.args[1]), Known) and isinstance(key.value, str):
                    self.construction.write(key.value, self.flow(node.args[2]))
            case ast.Name(id="get_unique_task_id") if node.args:
                # The suffix for a repeated id belongs to the authoring API, not to the class.
                return self.flow(node.args[0])
        return self._static(node) or self._copy(node) or self._helper(node) or self._unread_call(node)

    def _copy(self, node: ast.Call) -> Flow | None:
        """A call that does no more than copy an argument."""
        function = ast.unparse(node.func)
        if node.keywords:
            return None
        if function in (*_SHALLOW_COPIERS, *_DEEP_COPIERS) and len(node.args) == 1:
            original = node.args[0]
        elif isinstance(node.func, ast.Attribute) and node.func.attr == "copy" and not node.args:
            original = node.func.value
        else:
            return None
        copied = copy_of(self.flow(original), "deepcopy" if function in _DEEP_COPIERS else "copy")
        return copied if copied.copied else None

    def _helper(self, node: ast.Call) -> Flow | None:
        """A call of a function, a class method or a named tuple whose source is at hand."""
        classes = self.construction.program.classes
        match self._static(node.func), node.func:
            case Known(value=Function() as function), _:
                return self.construction.run_helper(self.owner, function, *self.arguments(node))
            case Known(value=Class() as cls), _ if "typing.NamedTuple" in classes.paths(cls):
                positional, keywords = self.arguments(node)
                fields = [
                    last_name(field.target) for field in cls.node.body if isinstance(field, ast.AnnAssign)
                ]
                return Keywords({**dict(zip(fields, positional, strict=False)), **keywords.entries})
            case None, ast.Attribute(value=owner, attr=name):
                known = self._static(owner)
                if known and isinstance(known.value, Class) and (method := classes.method(known.value, name)):
                    positional, keywords = self.arguments(node)
                    receiver = [known] if "classmethod" in decorator_names(method[1].node) else []
                    return self.construction.run_helper(*method, [*receiver, *positional], keywords)
        return None

    def _unread_call(self, node: ast.Call) -> Flow:
        for argument in (*node.args, *(keyword.value for keyword in node.keywords if keyword.arg)):
            flow = self.variables.get(argument.id) if isinstance(argument, ast.Name) else None
            if isinstance(flow, Keywords) and flow.has_rest and not hasattr(builtins, last_name(node.func)):
                # It may take keywords out.
                self._absorb(argument, Mixed())
        return self.mix_of_parts(node)

    def _collection_method(self, owner: ast.expr, method: str, node: ast.Call) -> Flow | None:
        keywords = self.flow(owner)
        positional, named = self.arguments(node)
        match keywords, method, positional:
            case Keywords(), "copy", []:
                return keywords
            case Keywords(), "update", _:
                for other in (*positional, named):
                    keywords = keywords.updated(_as_keywords(other))
                self.store(owner, keywords)
                return Known(None)
            case Keywords(), "get" | "pop" | "setdefault", [Known(value=str(key)), *rest]:
                default = rest[0] if rest else Known(ABSENT if method == "pop" else None)
                if method == "pop":
                    self.store(owner, keywords.without(key))
                    return self.construction.take(keywords, key, default)
                if method == "setdefault":
                    self.store(owner, keywords.with_entry(key, or_default(keywords.get(key), default)))
                return or_default(keywords.get(key), default)
        if method in COLLECTION_MUTATORS:
            self._absorb(container_of(owner), mix([*positional, named]))
            return mix([keywords, *positional])
        return None

    def _static(self, node: ast.expr) -> Known | None:
        scope = Namespace(self.scope.module, self.scope, names={"self": OPAQUE})
        for part in ast.walk(node):
            if isinstance(part, ast.Name) and part.id in self.variables:
                flow = self.variables[part.id]
                scope.names[part.id] = flow.value if isinstance(flow, Known) else OPAQUE
        try:
            return Known(ExpressionEvaluator(self.construction.program, scope).value(node))
        except (Unknown, Raised):
            return None

    def mix_of_parts(self, node: ast.AST) -> Mixed:
        parts = ast.iter_child_nodes(node)
        flows = [self.flow(part) if isinstance(part, ast.expr) else self.mix_of_parts(part) for part in parts]
        return mix(flows)


def _as_keywords(flow: Flow) -> Keywords:
    if isinstance(flow, Known) and isinstance(flow.value, dict):
        return Keywords({key: Known(value) for key, value in flow.value.items()})
    if isinstance(flow, Keywords):
        return flow
    if isinstance(flow, Given) and not flow.omitted:
        return Keywords()
    return Keywords(has_rest=REST in sources(flow), blurred=True)


def _ask(flow: Flow, asks: str) -> bool | Question | None:
    match flow:
        case Known(value=value) if asks == "given":
            return value is not ABSENT
        case Known(value=value) if value is None or isinstance(
            value, str | int | float | list | tuple | dict
        ):
            return value is not None if asks == "not None" else bool(value)
        case Given(name=name):
            return True if asks == "given" and flow.omitted is not ABSENT else Question(name, asks)
        case Keywords(entries=entries) if entries and not flow.has_rest:
            return True
    return None


def _negated(answer: bool | Question | None) -> bool | Question | None:
    if isinstance(answer, Question):
        return replace(answer, negated=not answer.negated)
    return None if answer is None else not answer
