"""What the source shows of a DAG's start date, which decides the time zone of its cron schedule."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from leoflow_compiler.tools.fix.calls import Call
from leoflow_compiler.tools.fix.changes import Manual
from leoflow_compiler.tools.fix.dicts import UnreadableDict, written_out
from leoflow_compiler.tools.fix.tree import Tree

_UNCERTAIN = "its start date, or that date's time zone, isn't certain"
_NAIVE_TEXT = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+)?")
_ZONE_NAME = re.compile(r"[\w/+-]+")


def lacks_start_date(call: Call, given: dict[str, ast.expr]) -> bool:
    return next(_start_dates(call, given), None) is None


def time_zone_of(call: Call, given: dict[str, ast.expr]) -> str:
    """Where the DAG's own start date is naive, Airflow 2 went on to the one in `default_args`."""
    for tree, date in _start_dates(call, given):
        if zone := _zone_of_date(tree, date):
            return zone
    return "UTC"


def _start_dates(call: Call, given: dict[str, ast.expr]) -> Iterator[tuple[Tree, ast.expr]]:
    if "start_date" in given:
        yield call.family.own, given["start_date"]
    if call.may_unpack({"start_date", "default_args"} - given.keys()):
        raise Manual(_UNCERTAIN)
    if "default_args" in given:
        try:
            tree, entries = written_out(call.family, call.family.own, given["default_args"])
        except UnreadableDict:
            raise Manual(_UNCERTAIN) from None
        if "start_date" in entries:
            yield tree, entries["start_date"]


def _zone_of_date(tree: Tree, date: ast.expr) -> str | None:
    """None for a naive date."""
    match tree.resolved(date):
        case ast.Constant(value=str(text)) if _NAIVE_TEXT.fullmatch(text):
            return None
        case ast.BinOp(op=ast.Sub(), left=ast.Call() as left):
            return _zone_of_date(tree, left)
        case ast.Call() as made if all(one.arg for one in made.keywords):
            name = tree.real_name(made.func)
            zones = [one.value for one in made.keywords if one.arg in ("tz", "tzinfo")]
            if name in ("datetime", "now", "today") and zones:
                return _zone_name(tree, zones[0])
            if name == "days_ago":
                return "UTC"
            is_plain = len(made.args) < 8 and not any(isinstance(one, ast.Starred) for one in made.args)
            if name == "datetime" and is_plain:
                return "UTC" if _is_pendulums(tree, made.func) else None
            if name in ("now", "today", "utcnow") and not made.args and not _is_pendulums(tree, made.func):
                return None
    raise Manual(_UNCERTAIN)


def _is_pendulums(tree: Tree, function: ast.expr) -> bool:
    """Its dates are in UTC unless it is told otherwise."""
    while isinstance(function, ast.Attribute):
        function = function.value
    binder = tree.binder(function.id) if isinstance(function, ast.Name) else None
    if not isinstance(binder, ast.alias):
        raise Manual(_UNCERTAIN)
    module = getattr(tree.parents[binder], "module", None) or binder.name
    if module not in ("pendulum", "datetime"):
        raise Manual(_UNCERTAIN)
    return module == "pendulum"


def _zone_name(tree: Tree, zone: ast.expr) -> str:
    zone = tree.resolved(zone)
    if isinstance(zone, ast.Call) and tree.real_name(zone.func) in ("timezone", "ZoneInfo") and zone.args:
        zone = tree.resolved(zone.args[0])
    if isinstance(zone, ast.Constant) and isinstance(zone.value, str) and _ZONE_NAME.fullmatch(zone.value):
        return zone.value
    if tree.real_name(zone) in ("utc", "UTC"):
        return "UTC"
    raise Manual(_UNCERTAIN)
