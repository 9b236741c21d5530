"""Turns a function's expressions into terms."""

from __future__ import annotations

import ast
from typing import Any

from leoflow_compiler.tools.catalog_builder.conditions import terms
from leoflow_compiler.tools.catalog_builder.conditions.terms import TEXT, UNKNOWN, Keywords
from leoflow_compiler.tools.catalog_builder.conditions.trace import INSTANCE, SELF, Trace
from leoflow_compiler.tools.catalog_builder.expressions import ExpressionEvaluator
from leoflow_compiler.tools.catalog_builder.objects import Class, ForeignName, Function, Raised, Unknown
from leoflow_compiler.tools.catalog_builder.syntax import assigned_names, decorator_names, statements
from leoflow_shim.core.facts import Term

_OPERATIONS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.BitOr: "|",
    ast.BitAnd: "&",
    ast.BitXor: "^",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.Eq: "==",
    ast.Is: "is",
}
_NEGATED: dict[type[ast.AST], str] = {ast.NotEq: "==", ast.IsNot: "is", ast.NotIn: "in"}
_CONVERSIONS: dict[type[ast.AST], str] = {ast.SetComp: "to_set", ast.DictComp: "to_dict"}


class Expressions:
    """One call of a function. A value is a term, `SELF`, `Keywords`, or a class, function or module."""

    def __init__(self, trace: Trace, function: Function, owner: Class | None) -> None:
        self.trace = trace
        self.function = function
        self.owner = owner
        self.scope = function.scope
        # A method's body doesn't see the names of its class.
        while self.scope.parent and not self.scope.is_function:
            self.scope = self.scope.parent
        self.statics = ExpressionEvaluator(trace.program, self.scope)
        trace.frames += 1
        self.frame = trace.frames
        self.enclosing = trace.closures.get(function, self.frame)

    def call(self, node: ast.Call) -> Any:
        raise NotImplementedError

    def follow(self, function: Function, owner: Class | None, args: list[Any], keywords: Keywords) -> Any:
        raise NotImplementedError

    def term(self, node: ast.expr) -> Term:
        return self.trace.term(self.value(node))

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name) if (self.frame, name) in self.trace.variables:
                return self.trace.variables[self.frame, name]
            case ast.Name(id=name) if (self.enclosing, name) in self.trace.variables:
                return self.trace.variables[self.enclosing, name]
            case ast.Name() | ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
                try:
                    return self.trace.constant(self.statics.value(node))
                except (Unknown, Raised):
                    return self._table(node)
            case ast.Attribute():
                return self.attribute(self.value(node.value), node.attr)
            case ast.Call():
                return self.call(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return self._display(node)
            case ast.Dict() if None not in node.keys:
                flat = [one for pair in zip(node.keys, node.values, strict=True) for one in pair if one]
                return ("dict", *map(self.term, flat))
            case ast.Dict():
                for key, item in zip(node.keys, node.values, strict=True):
                    if key is None:
                        self.trace.attempt("unpack", self.value(item))
            case ast.UnaryOp(op=ast.Not()):
                return terms.negate(self.term(node.operand))
            case ast.UnaryOp():
                self.value(node.operand)
            case ast.BinOp():
                return self.operate(node.op, self.value(node.left), self.value(node.right))
            case ast.Compare():
                return self._compare(self.value(node.left), node.ops, node.comparators)
            case ast.BoolOp():
                return self._either(isinstance(node.op, ast.Or), node.values)
            case ast.IfExp():
                return self._conditional(node)
            case ast.NamedExpr():
                self.bind(node.target, value := self.value(node.value))
                return value
            case ast.Subscript():
                return self._subscript(self.value(node.value), self.term(node.slice))
            case ast.Slice():
                ends = [self.term(end) if end else None for end in (node.lower, node.upper, node.step)]
                return terms.apply("slice", *ends)
            case ast.JoinedStr() if any(isinstance(part, ast.Constant) for part in node.values):
                return TEXT
            case ast.ListComp() | ast.SetComp() | ast.DictComp() if len(node.generators) == 1:
                return self._comprehension(node)
            case ast.GeneratorExp() if len(node.generators) == 1:
                self.trace.attempt("to_list", self.value(node.generators[0].iter))
                # It may not be read to its end.
                with self.trace.assuming(UNKNOWN):
                    return self._comprehension(node)
        return UNKNOWN

    def attribute(self, owner: Any, name: str) -> Any:
        trace, classes = self.trace, self.trace.program.classes
        if owner is SELF:
            trace.members.add(name)
            getter = classes.method(trace.cls, name)
            if (INSTANCE, name) in trace.variables:
                return trace.variables[INSTANCE, name]
            if getter and decorator_names(getter[1].node) & {"property", "cached_property"}:
                return self.follow(getter[1], getter[0], [SELF], Keywords())
            owner = trace.cls
        if terms.is_scalar(owner) or terms.kind(owner):
            return trace.attempt("attribute", owner, name)
        if isinstance(owner, Class) and (name == "__members__" or name in classes.members(owner)):
            return terms.apply("attribute", trace.term(owner), name)
        if owner == ForeignName("sys.version_info") and name == "major":
            return 3
        try:
            return trace.constant(trace.program.force(self.statics.attribute(owner, name)))
        except (Unknown, Raised):
            return self._class_attribute(owner, name)

    def _table(self, node: ast.expr) -> Term:
        """A module's dict whose keys are constants, though its values may be anything."""
        scope = self.scope
        if not isinstance(node, ast.Name) or node.id in scope.rebound | scope.mutated:
            return UNKNOWN
        flat: list[Term] = []
        for key in scope.tables.get(node.id, ()):
            flat += [terms.scalar(key), UNKNOWN]
        if not flat:
            return UNKNOWN
        return terms.bounded(("dict", *flat))

    def _class_attribute(self, cls: object, name: str) -> Any:
        """One that is no literal, such as `tuple(SomeEnum)`."""
        owner = self.trace.program.classes.provider(cls, name) if isinstance(cls, Class) else None
        if not isinstance(owner, Class):
            return UNKNOWN
        found = [node for node in statements(owner.node.body) if name in assigned_names([node])]
        if len(found) != 1 or not isinstance(found[0], ast.Assign | ast.AnnAssign) or not found[0].value:
            return UNKNOWN
        used = {part.id for part in ast.walk(found[0].value) if isinstance(part, ast.Name)}
        if not used.isdisjoint(self.trace.program.classes.own(owner)):
            return UNKNOWN
        return type(self)(self.trace, Function(self.function.node, owner.scope), owner).value(found[0].value)

    def operate(self, op: ast.AST, left: Any, right: Any) -> Term:
        operation = _OPERATIONS.get(type(op)) or _NEGATED.get(type(op))
        if operation is None:
            return UNKNOWN
        if operation == "in" and isinstance(right, Keywords) and isinstance(left, str):
            result = right.has(left)
        elif operation in ("is", "=="):
            result = terms.apply(operation, self.trace.term(left), self.trace.term(right))
        else:
            result = self.trace.attempt(operation, left, right)
        return terms.negate(result) if type(op) in _NEGATED else result

    def bind(self, target: ast.expr, value: Any) -> None:
        trace = self.trace
        match target:
            case ast.Name(id=name):
                trace.variables[self.frame, name] = value
            case ast.Attribute(attr=name) if self.value(target.value) is SELF:
                trace.members.add(name)
                if setter := trace.program.classes.method(trace.cls, f"{name}.setter"):
                    self.follow(setter[1], setter[0], [SELF, value], Keywords())
                else:
                    trace.variables[INSTANCE, name] = value
            case ast.Tuple(elts=items) | ast.List(elts=items):
                if any(isinstance(item, ast.Starred) for item in items):
                    value = UNKNOWN
                unpacked = trace.attempt("split_into", value, len(items))
                for index, item in enumerate(items):
                    self.bind(item, terms.apply("[]", unpacked, index))
            case ast.Starred():
                self.bind(target.value, UNKNOWN)
            case ast.Subscript():
                container, key = self.value(target.value), self.value(target.slice)
                if isinstance(container, Keywords):
                    added = Keywords({key: value}) if isinstance(key, str) else Keywords(is_blurred=True)
                    self.bind(target.value, container.joined(added))
                else:
                    trace.attempt("attribute", container, "__setitem__")
                    trace.forget(container)

    def _display(self, node: ast.List | ast.Tuple | ast.Set) -> Term:
        items = tuple(map(self.term, node.elts))
        if any(isinstance(item, ast.Starred) for item in node.elts):
            return UNKNOWN
        if isinstance(node, ast.Set) and any(map(terms.has_argument, items)):
            return self.trace.attempt("to_set", ("list", *items))
        return terms.bounded((type(node).__name__.lower(), *items))

    def _compare(self, left: Any, ops: list[ast.cmpop], rest: list[ast.expr]) -> Term:
        right = self.value(rest[0])
        first = self.operate(ops[0], left, right)
        if len(ops) == 1:
            return first
        with self.trace.assuming(first):
            return ("and", first, self._compare(right, ops[1:], rest[1:]))

    def _either(self, is_or: bool, nodes: list[ast.expr]) -> Any:
        if len(nodes) == 1:
            return self.value(nodes[0])
        first = self.term(nodes[0])
        if terms.truth(first) is not None:
            return first if terms.truth(first) == is_or else self._either(is_or, nodes[1:])
        second = self._value_if(
            terms.negate(first) if is_or else first, lambda: self._either(is_or, nodes[1:])
        )
        if first == UNKNOWN:
            return UNKNOWN
        return terms.bounded(("or" if is_or else "and", first, self.trace.term(second)))

    def _conditional(self, node: ast.IfExp) -> Any:
        test = self.term(node.test)
        if terms.truth(test) is not None:
            return self.value(node.body if terms.truth(test) else node.orelse)
        first = self._value_if(test, lambda: self.value(node.body))
        return terms.choose(test, first, self._value_if(terms.negate(test), lambda: self.value(node.orelse)))

    def _value_if(self, test: Term, evaluate: Any) -> Any:
        results = []

        def run() -> bool:
            results.append(evaluate())
            return False

        self.trace.branch(test, run, lambda: False)
        return results[0] if results else UNKNOWN

    def _subscript(self, container: Any, key: Term) -> Any:
        if isinstance(container, Keywords) and isinstance(key, str):
            return container.get(key, UNKNOWN)
        return self.trace.attempt("[]", container, key)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> Term:
        (loop,) = node.generators
        items = self.term(loop.iter)
        before = dict(self.trace.variables)
        with self.trace.iterating(items) as item:
            self.bind(loop.target, item)
            test = self.trace.term(self._either(False, loop.ifs)) if loop.ifs else True
            element = ast.Tuple([node.key, node.value]) if isinstance(node, ast.DictComp) else node.elt
            result = self._value_if(test, lambda: self.term(element))
        self.trace.variables = before
        mapped = terms.apply("map", item[1], items, test, result)
        if type(node) in _CONVERSIONS:
            return terms.apply(_CONVERSIONS[type(node)], mapped)
        return mapped
