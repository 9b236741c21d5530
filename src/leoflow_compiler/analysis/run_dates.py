"""Where a task reads its run's dates, in templates and in code, and what it does with them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact.model import Task
from leoflow_compiler.analysis.context_use import ContextUse, context_use
from leoflow_compiler.analysis.function_use import KeyRead
from leoflow_compiler.analysis.jinja_uses import Path
from leoflow_compiler.analysis.task_templates import context_lookups
from leoflow_compiler.core.diagnostics import Note, Span
from leoflow_compiler.loading.code.pieces import Piece, Reach
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.loading.parse.facts import last_name

# A run with no logical date has these as None, and the context lacks all of `DATED_KEYS`.
_RUN_DATES = frozenset({"logical_date", "data_interval_start", "data_interval_end"})
DATED_KEYS = (
    _RUN_DATES
    | {"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz"}
    | {"prev_data_interval_start_success", "prev_data_interval_end_success"}
)
_KIND_OF_RUN = frozenset({"run_type", "run_id", "triggering_asset_events"})
_MOVING_METHODS = frozenset({"add", "subtract", "start_of", "end_of", "replace", "set", "previous", "next"})
_LOGGING = ("print", "debug", "info", "warning", "error")
_MOVING_FUNCTIONS = ("ds_add", "macros.ds_add")
_AS_LOWER_BOUND = re.compile(
    r"""(>=?|between|start\w*|from|since)[\s='"(:]*\{\{-?\s*(ds|ts|logical_date)""", re.IGNORECASE
)


class DateRead(NamedTuple):
    # A key of the context, or an attribute of `dag_run`.
    key: str
    span: Span
    # It gives None where the run has no date; any other read raises.
    gives_none: bool
    # It is ready for a run with no date.
    guarded: bool
    # Another moment may be computed from it.
    moved: bool
    notes: tuple[Note, ...] = ()
    # A template's words show it to be the start of a period.
    is_lower_bound: bool = False
    only_logged: bool = False


def dates_read_by(built: BuiltDag, task: Task, root: str) -> Iterator[DateRead]:
    own_macros = built.dag.options.get("user_defined_macros") or {}
    for template, text, lookup in context_lookups(built, task):
        of_run = lookup.path[0] == "dag_run"
        key, *members = (lookup.path[1:] or lookup.path) if of_run else lookup.path
        if key not in (_RUN_DATES if of_run else DATED_KEYS):
            continue
        guarded = any(map(_tells_runs_apart, lookup.setting.conditions))
        guarded |= not members and (lookup.optional or (of_run and lookup.tested))
        guarded |= not of_run and (key in own_macros or "template_undefined" in built.dag.options)
        moved = lookup.setting.computing or not _MOVING_METHODS.isdisjoint(members)
        notes = tuple(text.notes(lookup.line, root))
        is_lower_bound = bool(_AS_LOWER_BOUND.search(f"{template.argument} {text.text}"))
        yield DateRead(key, template.span, of_run, guarded, moved, notes, is_lower_bound)
    yield from dates_in_code(context_use(built, task), built.tasks[task.task_id].code)


def dates_in_code(use: ContextUse, reach: Reach) -> Iterator[DateRead]:
    for read in use.keys:
        if read.key not in DATED_KEYS or (use.may_supply_more and read.how == "parameter"):
            continue
        places = _places_of_key(read)
        if read.optional and not places:
            continue
        guarded = read.guarded or _asks_kind_of_run(read.piece, read.node)
        if read.optional:
            guarded = guarded or _has_default(read) or _allows_none(places, read.piece, reach)
        moved, only_logged = _moves(places, read.piece), _only_logs(places, read.piece)
        yield DateRead(read.key, read.span, read.optional, guarded, moved, only_logged=only_logged)
    for member in use.members_of("dag_run"):
        if member.name in _RUN_DATES and (places := _places(member.node, member.piece)):
            guarded = _asks_kind_of_run(member.piece, None) or _allows_none(places, member.piece, reach)
            moved, only_logged = _moves(places, member.piece), _only_logs(places, member.piece)
            yield DateRead(member.name, member.span, True, guarded, moved, only_logged=only_logged)


def _tells_runs_apart(condition: Path) -> bool:
    return not (DATED_KEYS | _KIND_OF_RUN).isdisjoint(condition[:2])


def _asks_kind_of_run(piece: Piece, but: ast.AST | None) -> bool:
    """Whether the function looks at the type of its run, or has a condition on a date other than `but`."""
    for node in piece.walk():
        if isinstance(node, ast.Attribute) and node.attr == "run_type":
            return True
        if isinstance(node, ast.If | ast.IfExp) and but not in (tested := list(ast.walk(node.test))):
            for one in tested:
                word = getattr(one, "attr", None) or getattr(one, "id", None) or getattr(one, "value", None)
                if word in DATED_KEYS | _KIND_OF_RUN and _is_tested(_read_at(one, piece), piece):
                    return True
    return False


def _read_at(node: ast.AST, piece: Piece) -> ast.AST:
    """For a key, the look-up that it stands in."""
    if isinstance(node, ast.Constant):
        return piece.source.outline.parent_of[node]
    return node


def _places_of_key(read: KeyRead) -> list[ast.AST]:
    if isinstance(read.node, ast.arg):
        return _loads_of(read.node.arg, read.piece)
    return _places(_read_at(read.node, read.piece), read.piece)


def _places(expression: ast.AST, piece: Piece) -> list[ast.AST]:
    """Where the value is used: as it stands, or through the variable that it is put in."""
    match piece.source.outline.parent_of[expression]:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return _loads_of(name, piece)
    return [expression]


def _loads_of(name: str, piece: Piece) -> list[ast.AST]:
    return [
        node
        for node in piece.walk()
        if isinstance(node, ast.Name) and node.id == name and type(node.ctx) is ast.Load
    ]


def _has_default(read: KeyRead) -> bool:
    """One other than None."""
    parent = read.piece.source.outline.parent_of[read.node]
    defaults: list[ast.expr | None] = []
    if isinstance(parent, ast.Call):
        defaults += parent.args[1:]
    elif isinstance(parent, ast.arguments):
        pairs = [
            *zip(reversed(parent.args), reversed(parent.defaults), strict=False),
            *zip(parent.kwonlyargs, parent.kw_defaults, strict=True),
        ]
        defaults += [default for parameter, default in pairs if parameter is read.node]
    return any(default and ast.unparse(default) != "None" for default in defaults)


def _is_tested(place: ast.AST, piece: Piece) -> bool:
    match piece.source.outline.parent_of.get(place):
        case ast.If(test) | ast.IfExp(test) | ast.Assert(test):
            return test is place
        case ast.BoolOp(ast.Or(), values):
            return place is not values[-1] or _is_tested(piece.source.outline.parent_of[place], piece)
        case ast.BoolOp() | ast.UnaryOp(ast.Not()) | ast.NamedExpr() | ast.Call(ast.Name("isinstance")):
            return True
        case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
            return True
    return False


def _allows_none(places: list[ast.AST], piece: Piece, reach: Reach) -> bool:
    """It is tested, or goes where it can't be followed: to a helper, to the caller or into an attribute."""
    parent_of = piece.source.outline.parent_of
    is_entry = any(entry.piece == piece for entry in reach.entries)
    for place in places:
        parent = parent_of[place]
        if isinstance(parent, ast.keyword):
            parent = parent_of[parent]
        if isinstance(parent, ast.Call) and reach.named_by(piece, parent.func):
            return True
        if isinstance(parent, ast.Assign) or (isinstance(parent, ast.Return) and not is_entry):
            return True
        # The last of several choices is reached only if the others fail.
        if _is_tested(place, piece) or isinstance(parent, ast.BoolOp):
            return True
    return False


def _only_logs(places: list[ast.AST], piece: Piece) -> bool:
    for place in places:
        around = piece.source.outline.ancestors(place)
        if not any(isinstance(node, ast.Call) and last_name(node.func) in _LOGGING for node, _ in around):
            return False
    return True


def _moves(places: list[ast.AST], piece: Piece) -> bool:
    for place in places:
        for parent, _ in piece.source.outline.ancestors(place):
            match parent:
                case ast.Attribute(attr=name) if name in _MOVING_METHODS:
                    return True
                case ast.Call(function) if ast.unparse(function) in _MOVING_FUNCTIONS:
                    return True
                case ast.BinOp(op=ast.Add() | ast.Sub()) if not _joins_texts_or_ends(parent):
                    return True
                # Code that compares the two ends knows that they may be equal.
                case ast.Compare(ops=[ast.Eq() | ast.NotEq()]) | ast.AugAssign():
                    return True
                case ast.stmt():
                    break
    return False


def _joins_texts_or_ends(operation: ast.BinOp) -> bool:
    left, right = ast.unparse(operation.left), ast.unparse(operation.right)
    sides = (operation.left, operation.right)
    return ("end" in left and "start" in right) or any(
        isinstance(side, ast.Constant | ast.JoinedStr) for side in sides
    )
