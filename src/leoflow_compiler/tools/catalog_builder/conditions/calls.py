"""Follows calls: of Python's own functions and methods, of helpers, and of the bases' constructors."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Any

from leoflow_compiler.tools.catalog_builder.classes import Ancestor
from leoflow_compiler.tools.catalog_builder.conditions import terms
from leoflow_compiler.tools.catalog_builder.conditions.expressions import Expressions
from leoflow_compiler.tools.catalog_builder.conditions.terms import UNKNOWN, Keywords
from leoflow_compiler.tools.catalog_builder.conditions.trace import INSTANCE, SELF
from leoflow_compiler.tools.catalog_builder.constructor import ROOTS, root_parameters
from leoflow_compiler.tools.catalog_builder.objects import Catalogued, Class, ForeignName, Function
from leoflow_compiler.tools.catalog_builder.syntax import decorator_names, last_name
from leoflow_shim.conditions.operations import FUNCTIONS, METHODS
from leoflow_shim.core.facts import OperatorFacts, Term
from leoflow_shim.core.mutators import COLLECTION_MUTATORS

_COLLECTIONS = ("list", "tuple", "set", "dict")
_NEVER_RAISE = ("isinstance", "callable", "bool", "str", "hasattr", "inspect.isfunction")
_EXHAUSTING = ("join", "sorted", *_COLLECTIONS)
_ALIASES = {"frozenset": "set"}


class Calls(Expressions):
    def call(self, node: ast.Call) -> Any:
        match node:
            case ast.Call(args=[ast.Call(func=ast.Name() as inner)]) if last_name(node) in _EXHAUSTING:
                if isinstance(generator := self.value(inner), Function):
                    self.trace.exhausted.add(generator)
        match node.func:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr=name):
                return self._method(self.trace.cls, name, node, SELF, after=self.owner)
            case ast.Attribute(value=source, attr=name):
                owner = self.value(source)
                if owner is SELF:
                    self.trace.members.add(name)
                    return self._method(self.trace.cls, name, node, SELF)
                if isinstance(owner, Class | Catalogued):
                    return self._method(owner, name, node, None)
                if isinstance(owner, Keywords):
                    return self._keywords_method(owner, source, name, node)
                if terms.is_scalar(owner) or terms.kind(owner):
                    return self._value_method(owner, name, node)
                return self._function(self.attribute(owner, name), *self._arguments(node))
        return self._function(self.value(node.func), *self._arguments(node))

    def initialise(self, order: list[Ancestor], args: list[Any], keywords: Keywords) -> None:
        program = self.trace.program
        for cls in order:
            if cls.path in ROOTS:
                if cls.path != ROOTS[0] and isinstance(cls, Class):
                    self._check_renamed(cls, keywords)
                for name in root_parameters(program, cls):
                    self.trace.variables[INSTANCE, name] = UNKNOWN
                if cls.path == ROOTS[0]:
                    return
            elif isinstance(cls, Catalogued):
                self.trace.forget_instance()
                if program.fallback and (facts := program.fallback.operator(cls.path)):
                    self._inherit(facts, keywords)
                return
            elif isinstance(function := program.classes.own(cls).get("__init__"), Function):
                self.follow(function, cls if isinstance(cls, Class) else None, [SELF, *args], keywords)
                return

    def _check_renamed(self, sensor: Class, keywords: Keywords) -> None:
        """The shim checks a sensor's arguments, but not one that reaches the base under another name."""
        program = self.trace.program
        renamed = {}
        for name in root_parameters(program, sensor):
            value = self.trace.term(keywords.entries.get(name))
            if terms.argument_names(value) - {name}:
                renamed[name] = replace(keywords, is_blurred=True).get(name, UNKNOWN)
        constructor = program.classes.own(sensor).get("__init__")
        if renamed and isinstance(constructor, Function):
            before = dict(self.trace.variables)
            self.follow(constructor, sensor, [SELF], Keywords(renamed, is_blurred=True))
            self.trace.variables = before

    def _inherit(self, facts: OperatorFacts, keywords: Keywords) -> None:
        """Takes over a catalogued base's refusals, in terms of what is passed to it."""

        def substituted(term: Any) -> Term:
            if not isinstance(term, list):
                return term
            operation, *operands = map(substituted, term)
            if operation in ("arg", "keyword"):
                return self.trace.term(keywords.get(operands[0], operands[1], operation))
            return keywords.has(operands[0]) if operation == "given" else (operation, *operands)

        for cls in self.trace.program.classes.mro(self.trace.cls):
            if isinstance(cls, Class) and self.trace.program.classes.own(cls).keys() & set(facts.consults):
                return
        self.trace.members.update(facts.consults)
        for refusal in facts.refusals:
            self.trace.refuse(refusal.exception, *map(substituted, refusal.when))

    def _arguments(self, node: ast.Call) -> tuple[list[Any], Keywords]:
        args: list[Any] = []
        keywords = Keywords()
        for argument in node.args:
            if not isinstance(argument, ast.Starred):
                args.append(self.value(argument))
            elif terms.kind(items := self.value(argument.value)) in ("list", "tuple"):
                args.extend(items[1:])
            else:
                keywords = Keywords(is_blurred=True)
                break
        for keyword in node.keywords:
            value = self.value(keyword.value)
            keywords = keywords.joined(Keywords({keyword.arg: value}) if keyword.arg else self._spread(value))
        return args, keywords

    def _spread(self, value: Any) -> Keywords:
        if isinstance(value, Keywords):
            return value
        if terms.kind(value) == "dict" and all(isinstance(key, str) for key in value[1::2]):
            return Keywords(dict(zip(value[1::2], value[2::2], strict=True)))
        self.trace.attempt("unpack", value)
        return Keywords(is_blurred=True)

    def _method(
        self, cls: Ancestor, name: str, node: ast.Call, receiver: object, after: Class | None = None
    ) -> Any:
        classes = self.trace.program.classes
        args, keywords = self._arguments(node)
        if name == "__init__":
            order = classes.mro(cls)
            if after in order:
                self.initialise(order[order.index(after) + 1 :], args, keywords)
            elif receiver is None:
                self.initialise(order, args[1:], keywords)
            return None
        found = classes.method(cls, name, after)
        if found is None:
            if receiver is SELF:
                self.trace.forget_instance()
            return UNKNOWN
        decorators = decorator_names(found[1].node)
        if "classmethod" in decorators:
            args = [receiver or cls, *args]
        elif receiver and "staticmethod" not in decorators:
            args = [receiver, *args]
        return self.follow(found[1], found[0], args, keywords)

    def _keywords_method(self, keywords: Keywords, source: ast.expr, name: str, node: ast.Call) -> Any:
        args, _ = self._arguments(node)
        if name in ("get", "pop") and args and isinstance(args[0], str):
            if name == "pop":
                self.bind(source, keywords.without(args[0]))
            missing = None if name == "get" else UNKNOWN
            return keywords.get(args[0], self.trace.term(args[1]) if args[1:] else missing)
        if name == "setdefault" and args and isinstance(args[0], str):
            self.bind(source, keywords.with_default(args[0], self.trace.term(args[1]) if args[1:] else None))
        elif name in COLLECTION_MUTATORS:
            self.bind(source, Keywords(is_blurred=True))
        return UNKNOWN

    def _value_method(self, owner: Term, name: str, node: ast.Call) -> Term:
        args, keywords = self._arguments(node)
        if name in METHODS and keywords == Keywords() and UNKNOWN not in map(self.trace.term, args):
            return self.trace.attempt("method", owner, name, *args)
        self.trace.attempt("attribute", owner, name)
        if name in COLLECTION_MUTATORS:
            self.trace.forget(owner)
        return UNKNOWN

    def _function(self, function: Any, args: list[Any], keywords: Keywords) -> Any:
        trace = self.trace
        if isinstance(function, Function):
            return self.follow(function, None, args, keywords)
        if isinstance(function, Class) and len(args) == 1 and terms.kind(trace.term(function)) == "enum":
            return trace.attempt("member", function, args[0])
        path = _ALIASES.get(function.path, function.path) if isinstance(function, ForeignName) else ""
        if path == "setattr":
            trace.forget_instance()
        if path == "typing.cast" and len(args) == 2:
            return args[1]
        if path == "datetime.timedelta" and not args and not keywords.is_blurred:
            for name in keywords.entries:
                trace.attempt("to_duration", keywords.get(name, 0))
        if path == "datetime.datetime.combine" and len(args) > 1:
            trace.attempt("to_time", args[1])
        if keywords != Keywords():
            return UNKNOWN
        if path == "map" and len(args) == 2:
            with trace.iterating(args[1]) as item, trace.assuming(UNKNOWN):
                result = trace.term(self._function(args[0], [item], keywords))
            return terms.apply("map", item[1], trace.term(args[1]), True, result)
        if path in _COLLECTIONS:
            return trace.attempt(f"to_{path}", *args) if args else (path,)
        if path in _NEVER_RAISE:
            return terms.apply(path, *map(trace.term, args))
        return trace.attempt(path, *args) if path in FUNCTIONS else UNKNOWN
