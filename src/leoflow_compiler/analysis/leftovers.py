"""What tasks' code and templates take from Airflow 2 that Airflow 3 lacks, whichever the project is on."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Container, Iterator
from typing import TYPE_CHECKING, NamedTuple

from leoflow_artifact.airflow.airflow2 import members
from leoflow_artifact.airflow.airflow2.table import CONTEXT_KEYS
from leoflow_artifact.model import Task
from leoflow_compiler.analysis.airflow_names import defining_path, object_named
from leoflow_compiler.analysis.context_use import ContextUse, uses_in
from leoflow_compiler.analysis.function_use import KeyRead, MemberUse
from leoflow_compiler.analysis.guarded import has_fallback
from leoflow_compiler.analysis.held_values import OPERATOR, text_of, value_under
from leoflow_compiler.analysis.jinja_uses import Lookup
from leoflow_compiler.analysis.operator_classes import defined_by_operator
from leoflow_compiler.analysis.task_templates import (
    TaskTemplate,
    TemplateText,
    context_lookups,
    texts_holding,
)
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span, Subject
from leoflow_compiler.loading.code.pieces import Piece, once_for_piece
from leoflow_shim.core.rule_ids import DeclaredRuleId

if TYPE_CHECKING:
    from leoflow_compiler.catalog import Catalog
    from leoflow_compiler.loading.outcome import BuiltDag

_TITLES = {"ti": "the task instance", "dag_run": "the DAG run", "dag": "the DAG", "task": "an operator"}
_LEADS_TO = {("ti", "task"), ("task", "dag")}
# A provider's operator may have attributes of its own under the other dropped names.
_NEVER_A_PROVIDERS = ("xcom_push", "xcom_pull", "get_task_instances")
_CLASSES = {
    "airflow.sdk.definitions.variable.Variable": "Variable",
    "airflow.sdk.definitions.connection.Connection": "Connection",
    "airflow.sdk.execution_time.xcom.XCom": "XCom",
    "airflow.sdk.bases.hook.BaseHook": "BaseHook",
}
# Methods that are called on the class. XCom's columns appear only in queries, which are reported as such.
_OF_CLASSES = {name for owner, name in members.SUCCESSORS if owner in _CLASSES.values()}


class Leftover(NamedTuple):
    """One place. In Python it has a piece and a node; in a template, the text and its line."""

    subject: Subject
    message: str
    help: str
    # For a template, where the DAG's source gives it.
    span: Span
    piece: Piece | None = None
    node: ast.AST | None = None
    text: TemplateText | None = None
    line: int = 0
    # For `xcom_pull`, the one task upstream that pushes the key.
    source_task: str | None = None

    def diagnostic(self, rule: str, root: str) -> Diagnostic:
        notes: list[Note] = self.text.notes(self.line, root) if self.text else []
        # A subject is kept only if the message or the cause names it.
        cause = self.message if self.subject.name in self.message else f"`{self.subject.name}` in a task"
        subjects = [self.subject]
        if self.source_task:
            cause = f"`xcom_pull` of what `{self.source_task}` pushes"
            subjects.append(Subject("pushing-task", self.source_task))
        return Diagnostic(
            DeclaredRuleId(rule),
            "warning",
            self.message,
            self.help,
            self.span,
            tuple(notes),
            cause=cause,
            subjects=tuple(subjects),
        )


def dropped_keys(built: BuiltDag) -> list[Leftover]:
    """Subjects are `old-context-key`."""
    found: list[Leftover] = []
    for _, use in uses_in(built):
        if not use.may_supply_more:
            found += keys_in(use)
    for template, text, lookup in _lookups(built):
        name = lookup.path[0]
        if name in CONTEXT_KEYS:
            found.append(key_at(name, "template variable", template.span, text=text, line=lookup.line))
    return list(dict.fromkeys(found))


def keys_in(use: ContextUse, supplied: Container[str] = ()) -> Iterator[Leftover]:
    for read in use.keys:
        if read.key in CONTEXT_KEYS and read.key not in supplied and not _has_other_way(read, use):
            yield key_at(read.key, "context argument", read.span, piece=read.piece, node=read.node)


def key_at(
    name: str,
    kind: str,
    span: Span,
    *,
    piece: Piece | None = None,
    node: ast.AST | None = None,
    text: TemplateText | None = None,
    line: int = 0,
) -> Leftover:
    message = f"Airflow 3 has no {kind} `{name}`"
    help = f"use {CONTEXT_KEYS[name]}; check the meaning by hand"
    return Leftover(Subject("old-context-key", name), message, help, span, piece, node, text, line)


def _has_other_way(read: KeyRead, use: ContextUse) -> bool:
    """The code is written for both versions."""
    successor = CONTEXT_KEYS[read.key]
    if read.how == "parameter":
        beside = [one.key for one in use.keys if one.piece == read.piece and one.how == "parameter"]
        return read.optional and successor in beside
    return read.guarded or has_fallback(read.node, successor, read.piece.source.outline)


def _lookups(built: BuiltDag) -> Iterator[tuple[TaskTemplate, TemplateText, Lookup]]:
    macros = built.dag.options.get("user_defined_macros") or {}
    for task in built.dag.tasks:
        for template, text, lookup in context_lookups(built, task):
            if lookup.path[0] not in macros:
                yield template, text, lookup


def dropped_members(built: BuiltDag, catalog: Catalog) -> list[Leftover]:
    """Subjects are `old-attribute`, named as in `dag_run.execution_date`; an operator's `self` is `task`."""
    found: list[Leftover] = []
    for task, use in uses_in(built):
        found += members_in(use, catalog, functools.partial(_operator_lacks, built=built, task=task))
    for template, text, lookup in _lookups(built):
        if member := member_in_template(lookup, template.span):
            found.append(member._replace(text=text, line=lookup.line))
    return list(dict.fromkeys(found))


def members_in(
    use: ContextUse, catalog: Catalog, operator_lacks: Callable[[MemberUse], bool]
) -> Iterator[Leftover]:
    for member in use.members:
        owner = object_named(member.owner, catalog) if member.how == "attribute" else None
        if not owner or not _is_dropped(owner, member.name) or _is_optional(member):
            continue
        if member.owner.name != "task" or operator_lacks(member):
            yield member_at(owner, member.name, member.span, member.piece, member.node)
    for name in use.imported:
        path, _, attribute = name.path.rpartition(".")
        owner = _CLASSES.get(defining_path(path, catalog)) if attribute in _OF_CLASSES else None
        if owner and _is_dropped(owner, attribute) and not name.guarded:
            yield member_at(owner, attribute, name.span, name.piece, name.node)


def member_in_template(lookup: Lookup, span: Span) -> Leftover | None:
    owner, names = value_under(lookup.path[0]).name, lookup.path[1:]
    while names and (owner, names[0]) in _LEADS_TO:
        owner, names = names[0], names[1:]
    if not names or lookup.optional or lookup.path in lookup.setting.conditions:
        return None
    if owner in ("ti", "dag_run", "dag") and _is_dropped(owner, names[0]):
        return member_at(owner, names[0], span)
    return None


def _is_dropped(owner: str, name: str) -> bool:
    return name in members.DROPPED_MEMBERS.get(owner, ())


def _is_optional(member: MemberUse) -> bool:
    successor = "logical_date" if member.name == "execution_date" else ""
    return member.guarded or has_fallback(member.node, successor, member.piece.source.outline)


def no_operator_has(member: MemberUse) -> bool:
    return member.name in _NEVER_A_PROVIDERS


def _operator_lacks(member: MemberUse, built: BuiltDag, task: Task | None) -> bool:
    if task is None:
        return no_operator_has(member)
    origin = built.tasks[task.task_id]
    if member.name in defined_by_operator(origin.code) or not origin.catalogued:
        return False
    is_plain = member.owner == OPERATOR and not any(".providers." in path for path in origin.lineage)
    return is_plain or no_operator_has(member)


def member_at(
    owner: str, name: str, span: Span, piece: Piece | None = None, node: ast.AST | None = None
) -> Leftover:
    message = f"in Airflow 3 {_TITLES.get(owner, f'`{owner}`')} has no `{name}`"
    help = "tasks have nothing in its place; do without it, or ask Airflow's REST API"
    if (owner, name) in members.SUCCESSORS:
        help = f"use {members.SUCCESSORS[owner, name]}"
    return Leftover(Subject("old-attribute", f"{owner}.{name}"), message, help, span, piece, node)


def dropped_variables(built: BuiltDag) -> list[Leftover]:
    """Subjects are `old-variable`: an environment variable that Airflow set for each task."""
    old, new = members.EXECUTION_DATE_VARIABLE, members.LOGICAL_DATE_VARIABLE
    blank = variable_at(built.span)
    found = []
    pieces = dict.fromkeys(built.code.pieces)
    for task in built.dag.tasks:
        if _sets_variable(task, old):
            continue
        pieces |= dict.fromkeys(built.tasks[task.task_id].code.pieces)
        for span, text in texts_holding(built, task, old):
            if new not in text.text:
                line = text.text.count("\n", 0, text.text.index(old)) + 1
                found.append(blank._replace(span=span, text=text, line=line))
    spans = {one.span for one in found}
    for piece in pieces:
        for node in _reads_of_variable(piece):
            if piece.source.span_of(node) not in spans:
                found.append(blank._replace(span=piece.source.span_of(node), piece=piece, node=node))
    return list(dict.fromkeys(found))


def variable_at(span: Span) -> Leftover:
    old = members.EXECUTION_DATE_VARIABLE
    message = f"Airflow 3 doesn't set the environment variable `{old}`"
    return Leftover(Subject("old-variable", old), message, f"read `{members.LOGICAL_DATE_VARIABLE}`", span)


def _sets_variable(task: Task, name: str) -> bool:
    return any(name in str(task.args.get(one, "")) for one in ("env", "env_vars", "environment"))


@once_for_piece
def _reads_of_variable(piece: Piece) -> list[ast.AST]:
    old = members.EXECUTION_DATE_VARIABLE
    if not piece.source.has_text(old) or piece.kind == "module":
        return []
    reads = []
    for node in piece.walk():
        text = text_of(node) or ""
        if members.LOGICAL_DATE_VARIABLE in text:
            return []
        if text == old:
            match piece.source.outline.parent_of[node]:
                case ast.Subscript(ctx=ast.Store()) | ast.Dict():
                    return []
        if text == old or f"${old}" in text or f"${{{old}" in text:
            reads.append(node)
    return reads
