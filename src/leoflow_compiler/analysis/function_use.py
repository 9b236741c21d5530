"""What one function does with the context and with Airflow's objects. `context_use` joins these up."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from leoflow_compiler.analysis.guarded import is_guarded
from leoflow_compiler.analysis.held_values import CONTEXT, Held, HeldValues, lookup_in, text_of
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.code.pieces import Piece, once_for_piece
from leoflow_compiler.loading.parse.facts import last_name

Bound = frozenset[tuple[str, Held]]
_FORMAT_FIELD = re.compile(r"(?<!\{)\{(\w+)[^{}]*\}")


class KeyRead(NamedTuple):
    """A parameter that the context fills, or a look-up in the context."""

    key: str
    how: Literal["parameter", "item", "get", "format"]
    piece: Piece
    # The parameter, or the string or constant that holds the key.
    node: ast.AST
    # It gives a default if the key is missing, and doesn't raise.
    optional: bool = False

    @property
    def span(self) -> Span:
        return self.piece.source.span_of(self.node)

    @property
    def guarded(self) -> bool:
        return self.how != "parameter" and is_guarded(self.node, self.key, self.piece.source.outline)


class MemberUse(NamedTuple):
    """An attribute or item of something of Airflow's, as in `ti.xcom_pull(...)` or `params["size"]`."""

    owner: Held
    name: str
    how: Literal["attribute", "item", "get"]
    piece: Piece
    # The whole of `owner.name` or the look-up.
    node: ast.expr

    @property
    def call(self) -> ast.Call | None:
        parent = self.piece.source.outline.parent_of[self.node]
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None

    @property
    def span(self) -> Span:
        return self.piece.source.span_of(self.node)

    @property
    def guarded(self) -> bool:
        return is_guarded(self.node, self.name, self.piece.source.outline)


class ImportedUse(NamedTuple):
    """A name from Airflow with all the attributes that follow it, as in `Variable.get`."""

    path: str
    piece: Piece
    node: ast.expr
    call: ast.Call | None

    @property
    def span(self) -> Span:
        return self.piece.source.span_of(self.node)

    @property
    def guarded(self) -> bool:
        return is_guarded(self.node, last_name(self.node), self.piece.source.outline)


class Arguments(NamedTuple):
    """What a call hands over."""

    positional: tuple[Held | None, ...] = ()
    keywords: tuple[tuple[str, Held | None], ...] = ()
    # It has `**context`.
    spreads_context: bool = False


@dataclass
class FunctionUse:
    keys: list[KeyRead] = field(default_factory=list)
    members: list[MemberUse] = field(default_factory=list)
    imported: list[ImportedUse] = field(default_factory=list)
    # The calls that are handed the context or something from it.
    calls: list[tuple[ast.Call, Arguments]] = field(default_factory=list)
    # The calls whose results it uses.
    asks: list[tuple[ast.Call, Arguments]] = field(default_factory=list)
    # What its `return` statements give, None aside.
    returned: set[Held | None] = field(default_factory=set)
    # Keys that it puts into the context.
    written: set[str] = field(default_factory=set)
    # What it keeps in attributes, by `self.name`.
    stored: dict[str, Held] = field(default_factory=dict)
    holds_context: bool = False


@once_for_piece
def function_use(piece: Piece, bound: Bound) -> FunctionUse:
    """The answer is shared by all tasks that hand the function the same things; don't change it."""
    return _Reader(piece, bound).read()


class _Reader:
    def __init__(self, piece: Piece, bound: Bound) -> None:
        self._piece = piece
        self._outline = piece.source.outline
        self._values = HeldValues(piece, dict(bound))
        self._use = FunctionUse(holds_context=any(held == CONTEXT for _, held in bound))

    def read(self) -> FunctionUse:
        for node in self._piece.walk():
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                self._note_name(node)
            elif isinstance(node, ast.Call):
                self._note_lookup(node)
                self._note_call(node)
            elif isinstance(node, ast.Subscript):
                self._note_lookup(node)
            elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Return):
                self._note_store(node)
        if isinstance(self._piece.node, ast.Lambda):
            self._note_returned(self._piece.node.body)
        return self._use

    def _note_name(self, node: ast.Name | ast.Attribute) -> None:
        held = self._values.of(node)
        parent = self._outline.parent_of[node]
        if held and held.kind == "imported" and not isinstance(parent, ast.Attribute):
            call = parent if isinstance(parent, ast.Call) and parent.func is node else None
            self._use.imported.append(ImportedUse(held.name, self._piece, node, call))
        if isinstance(node, ast.Attribute):
            owner = self._values.of(node.value)
            if owner and owner.kind in ("value", "instance"):
                self._use.members.append(MemberUse(owner, node.attr, "attribute", self._piece, node))

    def _note_lookup(self, node: ast.Call | ast.Subscript) -> None:
        lookup = lookup_in(node)
        if lookup is None or (key := self._values.text(lookup[1])) is None:
            return
        owner = self._values.of(lookup[0])
        how: Literal["item", "get"] = "item"
        if isinstance(node, ast.Call) and (last_name(node.func) == "get" or len(node.args) > 1):
            how = "get"
        if owner == CONTEXT:
            self._use.keys.append(KeyRead(key, how, self._piece, lookup[1], optional=how == "get"))
        elif owner and owner.kind == "value":
            self._use.members.append(MemberUse(owner, key, how, self._piece, node))

    def _note_call(self, node: ast.Call) -> None:
        self._use.holds_context |= self._values.of(node) == CONTEXT
        arguments = self._arguments(node)
        if arguments.spreads_context:
            self._use.written.update(name for name, _ in arguments.keywords)
        match node:
            case ast.Call(ast.Name("getattr"), [subject, ast.Constant(str(name))]):
                if (owner := self._values.of(subject)) and owner.kind == "value":
                    self._use.members.append(MemberUse(owner, name, "attribute", self._piece, node))
            case ast.Call(ast.Attribute(ast.Constant(str(text)) as template, "format")):
                fields = set(_FORMAT_FIELD.findall(text)) - dict(arguments.keywords).keys()
                for key in sorted(fields) if arguments.spreads_context else ():
                    self._use.keys.append(KeyRead(key, "format", self._piece, template))
            case ast.Call(ast.Attribute(subject, "update" | "setdefault")):
                if self._values.of(subject) == CONTEXT:
                    self._use.written.update(name for name, _ in arguments.keywords)
                    for given in node.args[:1]:
                        self._use.written.update(filter(None, map(text_of, getattr(given, "keys", [given]))))
        if arguments.spreads_context or any(arguments.positional) or any(dict(arguments.keywords).values()):
            self._use.calls.append((node, arguments))
        if not isinstance(self._outline.parent_of[node], ast.Expr):
            self._use.asks.append((node, arguments))

    def _note_returned(self, value: ast.expr) -> None:
        if self._outline.scope_of[value].node is not self._piece.node:
            return
        if isinstance(value, ast.Tuple):
            # One level only, or a function that calls itself would nest them without end.
            items = tuple(None if one and one.items else one for one in map(self._values.of, value.elts))
            self._use.returned.add(Held("arguments", items=items) if any(items) else None)
        elif not (isinstance(value, ast.Constant) and value.value is None):
            self._use.returned.add(self._values.of(value))

    def _arguments(self, node: ast.Call) -> Arguments:
        positional: list[Held | None] = []
        for argument in node.args:
            if not isinstance(argument, ast.Starred):
                positional.append(self._values.of(argument))
            elif (held := self._values.of(argument.value)) and held.kind == "arguments":
                positional += held.items
            else:
                # It isn't known which parameters are left for the rest.
                return Arguments(tuple(positional))
        keywords = []
        spreads_context = False
        for keyword in node.keywords:
            if keyword.arg:
                keywords.append((keyword.arg, self._values.of(keyword.value)))
            elif self._values.of(keyword.value) == CONTEXT:
                spreads_context = True
        return Arguments(tuple(positional), tuple(keywords), spreads_context)

    def _note_store(self, node: ast.Assign | ast.AnnAssign | ast.Return) -> None:
        held = self._values.of(node.value) if node.value else None
        if isinstance(node, ast.Return):
            if node.value:
                self._note_returned(node.value)
            decorators = getattr(self._piece.node, "decorator_list", ())
            if held and any(last_name(one).endswith("property") for one in decorators):
                self._use.stored["self." + self._piece.name.rpartition(".")[2]] = held
            return
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            match target:
                case ast.Attribute(ast.Name("self"), name) if held:
                    self._use.stored[f"self.{name}"] = held
                case ast.Subscript(subject, ast.Constant(str(key))) if self._values.of(subject) == CONTEXT:
                    self._use.written.add(key)
