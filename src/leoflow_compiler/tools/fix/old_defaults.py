"""Writes out the defaults of a DAG that Airflow 3 changed: the schedule, `catchup` and data intervals."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from leoflow_artifact.airflow.airflow2.differences import POSITIONS, SCHEDULE_ARGUMENTS
from leoflow_compiler.tools.fix.calls import Call
from leoflow_compiler.tools.fix.changes import Importer, Left, Manual, Migration, Splice
from leoflow_compiler.tools.fix.start_dates import lacks_start_date, time_zone_of
from leoflow_compiler.tools.fix.successors import Successors
from leoflow_compiler.tools.fix.tree import Tree

_CRON = "airflow.timetables.interval.CronDataIntervalTimetable"
_DELTA = "airflow.timetables.interval.DeltaDataIntervalTimetable"
_ASSETS = ("Dataset", "DatasetAlias", "DatasetAll", "DatasetAny", "Asset", "AssetAlias")


def written_defaults(call: Call, successors: Successors, imported: Importer) -> Iterator[Migration | Left]:
    # Airflow 2 has no `airflow.sdk`, so such a DAG never had the old defaults.
    if not call.callee or call.callee.startswith("airflow.sdk") or not successors.is_dag(call.callee):
        return
    given = dict(zip(POSITIONS["DAG"], call.node.args[1:], strict=False))
    for name, keyword in call.keywords.items():
        given[name] = keyword.value
    for topic, write in (("schedule", _schedule), ("intervals", _intervals), ("catchup", _catchup)):
        try:
            yield write(call, given, imported)
        except Manual as reason:
            problem = f"this DAG may rely on Airflow 2's default for its {topic}"
            yield Left(call.node, topic, problem, str(reason))


def _schedules(given: dict[str, ast.expr]) -> list[ast.expr]:
    return [given[name] for name in SCHEDULE_ARGUMENTS if name in given]


def _require_absent(call: Call, names: set[str]) -> None:
    if call.may_unpack(names) or any(isinstance(one, ast.Starred) for one in call.node.args):
        raise Manual("`**` or `*` may give it that argument")


def _require_start_date(call: Call, given: dict[str, ast.expr]) -> None:
    if lacks_start_date(call, given):
        raise Manual("it has no start date of its own")


def _schedule(call: Call, given: dict[str, ast.expr], imported: Importer) -> Migration:
    change = Migration()
    if _schedules(given):
        return change
    _require_absent(call, set(SCHEDULE_ARGUMENTS))
    _require_start_date(call, given)
    timetable, delta = imported(change, call, _DELTA), imported(change, call, "datetime.timedelta")
    change.appended.append((call.node, f"schedule={timetable}({delta}(days=1))"))
    return change


def _catchup(call: Call, given: dict[str, ast.expr], _: Importer) -> Migration:
    kinds: set[str] = set()
    for schedule in _schedules(given):
        kinds.update(_kind(call.family.own, choice) for choice in _choices(schedule))
    if "catchup" in given or kinds == {"untimed"}:
        return Migration()
    _require_absent(call, {"catchup"})
    if not kinds:
        _require_absent(call, set(SCHEDULE_ARGUMENTS))
    # Airflow 2 loaded a scheduled DAG only with a start date, so one that is out of sight is there.
    if not kinds or ("default_args" not in given and call.unpacked() is not None):
        _require_start_date(call, given)
    return Migration(appended=[(call.node, "catchup=True")])


def _intervals(call: Call, given: dict[str, ast.expr], imported: Importer) -> Migration:
    change = Migration()
    schedule = given.get("schedule_interval", given.get("schedule"))
    for choice in _choices(schedule) if schedule else ():
        kind = _kind(call.family.own, choice)
        if kind == "unknown":
            raise Manual("the kind of its schedule isn't certain")
        if kind == "cron":
            closing = f', timezone="{time_zone_of(call, given)}")'
            _wrap(call, change, choice, f"{imported(change, call, _CRON)}(", closing)
        elif kind == "delta":
            _wrap(call, change, choice, f"{imported(change, call, _DELTA)}(", ")")
    return change


def _wrap(call: Call, change: Migration, node: ast.expr, opening: str, closing: str) -> None:
    start, end = call.source.span(node)
    change.splices += [Splice(start, start, opening), Splice(end, end, closing)]


def _choices(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.IfExp):
        return _choices(node.body) + _choices(node.orelse)
    return [node]


def _kind(tree: Tree, node: ast.expr) -> str:
    """One of cron, delta, timetable, untimed and unknown."""
    match tree.resolved(node):
        case ast.Constant(value=None | "@once" | "@continuous") | ast.List() | ast.ListComp() | ast.Tuple():
            return "untimed"
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
            return "untimed"
        case ast.Constant(value=str()):
            return "cron"
        case ast.JoinedStr() as text if _has_fields(text):
            return "cron"
        case ast.IfExp() as choice:
            kinds = {_kind(tree, one) for one in _choices(choice) if not isinstance(one, ast.Name)}
            if len(kinds) == 1 and not any(isinstance(one, ast.Name) for one in _choices(choice)):
                return kinds.pop()
        case ast.Call(func=maker):
            name = tree.real_name(maker)
            if name in ("timedelta", "relativedelta", "duration"):
                return "delta"
            if name in _ASSETS:
                return "untimed"
            if name.endswith(("Timetable", "OrTimeSchedule")):
                return "timetable"
    return "unknown"


def _has_fields(text: ast.JoinedStr) -> bool:
    """A preset such as `@once` has no space."""
    return any(isinstance(part, ast.Constant) and " " in str(part.value) for part in text.values)
