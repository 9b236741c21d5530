"""What may be an Airflow 2 leftover in code and templates that no compiled task reaches.

Nothing shows what such a function is handed, so its parameters are taken for what their names say.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

from leoflow_artifact.airflow.airflow2 import members
from leoflow_artifact.airflow.airflow2.table import CONTEXT_KEYS
from leoflow_compiler.analysis import leftovers
from leoflow_compiler.analysis.callees import short_name, signature_of
from leoflow_compiler.analysis.context_use import CONTEXT_NAMES, OBJECT_NAMES, ContextUse
from leoflow_compiler.analysis.database_use import database_uses_among
from leoflow_compiler.analysis.function_use import function_use
from leoflow_compiler.analysis.guarded import has_fallback, is_guarded
from leoflow_compiler.analysis.held_values import CONTEXT, OPERATOR, lookup_in, text_of, value_under
from leoflow_compiler.analysis.jinja import read_template
from leoflow_compiler.analysis.leftovers import Leftover
from leoflow_compiler.analysis.pulls import PULL_PARAMETERS, literal_arguments
from leoflow_compiler.analysis.untargeted_pulls import pull_at
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.code.outline import FUNCTIONS
from leoflow_compiler.loading.code.pieces import Piece, Source

if TYPE_CHECKING:
    from leoflow_compiler.catalog import Catalog

# `conf` is an ordinary word, and the others say by themselves that they are Airflow's.
_TELLING_KEYS = CONTEXT_KEYS.keys() - {"conf"}
_KEY_IN_TAG = re.compile(rf"\{{[{{%][^}}]*?(?<![\w.'\"])({'|'.join(sorted(_TELLING_KEYS))})\b")
_NAMES_THE_CONTEXT = re.compile("context|ctx|kwargs", re.IGNORECASE)


class Surroundings(Protocol):
    """What the files that may run with this one do."""

    def supplies(self, name: str) -> bool: ...
    def defines_attribute(self, name: str) -> bool: ...
    def may_hand_over(self, function: str) -> bool: ...


class InTemplate(NamedTuple):
    leftover: Leftover
    line: int


def in_template(text: str, span: Span) -> list[InTemplate]:
    """The text may be a part of a template, and so no valid one."""
    found = []
    old = members.EXECUTION_DATE_VARIABLE
    if old in text and members.LOGICAL_DATE_VARIABLE not in text:
        found.append(InTemplate(leftovers.variable_at(span), text.count("\n", 0, text.index(old)) + 1))
    reading = read_template(text)
    for match in _KEY_IN_TAG.finditer(text) if reading.error else ():
        line = text.count("\n", 0, match.start(1)) + 1
        found.append(InTemplate(leftovers.key_at(match[1], "template variable", span), line))
    for lookup in reading.lookups:
        if lookup.path[0] in reading.bound:
            continue
        if lookup.path[0] in CONTEXT_KEYS:
            found.append(InTemplate(leftovers.key_at(lookup.path[0], "template variable", span), lookup.line))
        elif member := leftovers.member_in_template(lookup, span):
            found.append(InTemplate(member, lookup.line))
    found += [InTemplate(pull_at(span), line) for _, line in reading.untargeted_pulls]
    return found


def in_code(
    source: Source, reached: Container[tuple[int, int]], around: Surroundings, catalog: Catalog
) -> Iterator[Leftover]:
    """`reached` are the line and column of each function that the rules have read."""
    outline = source.outline
    for place, node in outline.defined_at.items():
        if isinstance(node, ast.ClassDef):
            continue
        piece = Piece.defined_by(source, node)
        is_reached = place in reached
        for parent, _ in outline.ancestors(node):
            is_reached |= isinstance(parent, FUNCTIONS) and (parent.lineno, parent.col_offset) in reached
        yield from _by_name(piece, reached, is_reached, around)
        if not is_reached:
            for found in _as_a_task(piece, around, catalog):
                if not (found.node and _lies_in(found.node, source, reached)):
                    yield found


def _lies_in(node: ast.AST, source: Source, functions: Container[tuple[int, int]]) -> bool:
    for parent, _ in source.outline.ancestors(node):
        if isinstance(parent, (*FUNCTIONS, ast.Lambda)) and (parent.lineno, parent.col_offset) in functions:
            return True
    return False


def _as_a_task(piece: Piece, around: Surroundings, catalog: Catalog) -> Iterator[Leftover]:
    signature = signature_of(piece)
    is_handed_over = isinstance(piece.node, ast.Lambda) or around.may_hand_over(short_name(piece))
    bound = {"self": OPERATOR}
    for parameter in [*signature.posonlyargs, *signature.args, *signature.kwonlyargs]:
        name = parameter.arg
        if name in CONTEXT_NAMES:
            bound[name] = CONTEXT
        elif name in OBJECT_NAMES:
            bound[name] = value_under(name)
        elif is_handed_over and (name in _TELLING_KEYS or (name in CONTEXT_KEYS and signature.kwarg)):
            span = piece.source.span_of(parameter)
            yield leftovers.key_at(name, "context argument", span, node=parameter)
    if signature.kwarg and is_handed_over:
        bound[signature.kwarg.arg] = CONTEXT
    own = function_use(piece, frozenset(bound.items()))
    use = ContextUse(tuple(own.keys), tuple(own.members), tuple(own.imported))
    yield from leftovers.keys_in(use, supplied=own.written)
    for found in leftovers.members_in(use, catalog, leftovers.no_operator_has):
        if not around.defines_attribute(found.subject.name.rpartition(".")[2]):
            yield found
    yield from database_uses_among(use.imported, [piece], catalog)
    for member in use.members_of("ti"):
        call = member.call if member.name == "xcom_pull" else None
        given = literal_arguments(call, PULL_PARAMETERS) if call else None
        if call and given is not None and given.get("task_ids") is None:
            yield pull_at(piece.source.span_of(call))._replace(node=call)


def _by_name(
    piece: Piece, reached: Container[tuple[int, int]], is_reached: bool, around: Surroundings
) -> Iterator[Leftover]:
    """The context can also travel in ways that aren't followed, such as in a list."""
    source, outline = piece.source, piece.source.outline
    for node in piece.walk():
        if lookup := lookup_in(node):
            key = text_of(lookup[1]) or ""
            if key not in _TELLING_KEYS or around.supplies(key):
                continue
            is_read = is_reached or _lies_in(node, source, reached)
            if is_read and not _NAMES_THE_CONTEXT.search(ast.unparse(lookup[0])):
                continue
            if not is_guarded(node, key, outline) and not has_fallback(lookup[1], CONTEXT_KEYS[key], outline):
                yield leftovers.key_at(key, "context argument", source.span_of(lookup[1]))
        elif isinstance(node, ast.Attribute) and node.attr == "execution_date":
            is_safe = is_guarded(node, node.attr, outline) or has_fallback(node, "logical_date", outline)
            if not is_safe and not around.defines_attribute(node.attr) and not around.supplies(node.attr):
                yield leftovers.member_at("dag_run", node.attr, source.span_of(node))
