"""Airflow 2 spellings, turned into those of Airflow 3 as the file is evaluated, each with a warning."""

from __future__ import annotations

import datetime as dt
from collections.abc import Container, Iterable, Mapping
from typing import Any

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2 import differences, table
from leoflow_shim.api.airflow2_checks import check_new_interval, check_trigger_rule
from leoflow_shim.api.members import undefined_member
from leoflow_shim.core.places import Place
from leoflow_shim.core.problems import Subject, with_fix_hint
from leoflow_shim.core.rule_ids import RuleId
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.hooks import hooks
from leoflow_shim.symbolic.value import unknown

# Any argument that may be an old one, so that the common case is one set operation.
OLD_ARGUMENTS = frozenset(
    {
        *table.OPERATOR_ARGUMENTS,
        *table.IGNORED_ARGUMENTS,
        *(old for names in table.CLASS_ARGUMENTS.values() for old in names),
    }
)


def removed(
    subject: Subject,
    message: str,
    help: str,
    place: Place | None = None,
    *,
    argument: str | None = None,
    fixable: bool = True,
) -> None:
    _warn("airflow2-removed", subject, message, help, place, argument, fixable)


def deprecated(old: str, new: str, place: Place | None = None) -> None:
    message, name = f"`{old}` is deprecated in Airflow 3", old.rpartition(".")[2]
    _warn("airflow2-deprecated", Subject("old-name", old), message, f"use `{new}`", place, name, fixable=True)


def _warn(
    rule: RuleId,
    subject: Subject,
    message: str,
    help: str,
    place: Place | None,
    argument: str | None,
    fixable: bool,
) -> None:
    if session.airflow_version == 2:
        return
    if fixable:
        help = with_fix_hint(help)
    session.warn(
        rule, message, help, place, argument=argument, cause=message, subjects=(subject,), fixable=fixable
    )


def moved(old: str, move: table.Move, place: Place | None = None) -> None:
    changes = [f"`{new}=` for `{name}=`" for name, new in move.renamed.items()]
    changes += [
        f"`{name}={value!r}`" for name, value in move.added.items() if name not in move.renamed.values()
    ]
    successor = table.FUNCTIONS.get(move.to) or f"`{move.to}`" + (
        f", with {' and '.join(changes)}" if changes else ""
    )
    message = f"Airflow 3 has no `{old}`"
    if move.to not in table.FUNCTIONS:
        message += f"; it is compiled as {move.to.rpartition('.')[2]}"
    removed(Subject("old-name", old), message, f"use {successor}", place, argument=old.rpartition(".")[2])


def _warn_of(given: Mapping[str, Any], renames: Mapping[str, str | None], kept: Container[str]) -> None:
    for old in given:
        if old in renames and old not in kept:
            help = f"use `{renames[old]}=`" if renames[old] else "remove it, as it has no effect"
            removed(Subject("old-argument", old), f"Airflow 3 has no argument `{old}`", help, argument=old)


def warn_of_ignored(given: Mapping[str, Any]) -> None:
    for name, successor in table.IGNORED_ARGUMENTS.items():
        if given.get(name) is not None:
            subject, message = Subject("ignored-argument", name), f"Airflow 3 ignores `{name}`"
            removed(subject, message, f"use {successor}", argument=name, fixable=False)


def default_args(given: Mapping[str, Any]) -> dict[str, Any]:
    """Airflow 3 ignores a key that no operator takes, so the setting is lost without a word."""
    warn_of_ignored(given)
    for old, new in table.OPERATOR_ARGUMENTS.items():
        if new and old in given and new not in given:
            message = f"Airflow 3 ignores `{old}` in `default_args`"
            removed(Subject("ignored-argument", old), message, f"use `{new}`", argument=old, fixable=False)
    return defaults_in_force(given)


def defaults_in_force(given: Mapping[str, Any]) -> dict[str, Any]:
    """Airflow 2 took this one old key from `default_args`, for every operator."""
    if session.airflow_version != 2:
        return dict(given)
    return airflow2.renamed(given, {"task_concurrency": table.OPERATOR_ARGUMENTS["task_concurrency"]})


def dag_arguments(given: dict[str, Any]) -> dict[str, Any]:
    _warn_of(given, table.DAG_ARGUMENTS, ())
    warn_of_ignored(given)
    defaults = differences.DAG_DEFAULTS if session.airflow_version == 2 else {}
    return defaults | airflow2.dag_arguments(given)


def dag_attribute(dag: Any, name: str, value: Any) -> str:
    """The attribute that an assignment to `name` sets."""
    if session.airflow2_rules and "task_group" in vars(dag):
        if name in differences.NEW_DAG_ATTRIBUTES:
            return f"_leo_unread_{name}"
        if name in differences.READ_ONLY_DAG_ATTRIBUTES:
            message = f"in Airflow 2 a DAG's `{name}` can't be assigned to"
            session.reject(AttributeError, "invalid-argument", message, "remove the assignment")
        if name == "schedule_interval":
            check_new_interval(dag.schedule, value)
    new = differences.DAG_ATTRIBUTES.get(name)
    if new is None:
        return name
    removed(Subject("old-argument", name), f"Airflow 3 ignores a DAG's `{name}`", f"set `{new}`")
    return new if session.airflow_version == 2 else name


def new_dag_attribute(dag: Any, name: str) -> Any:
    """On Airflow 2, the file's own read of an attribute that the stand-in has for Airflow 3."""
    if f"_leo_unread_{name}" not in vars(dag):
        raise AttributeError(f"in Airflow 2 a DAG has no attribute '{name}'")
    return vars(dag)[f"_leo_unread_{name}"]


def old_dag_attribute(dag: Any, name: str) -> Any:
    """Reads an attribute that a DAG has only in Airflow 2."""
    if session.airflow_version == 2:
        if name in differences.DAG_ATTRIBUTES:
            return getattr(dag, differences.DAG_ATTRIBUTES[name])
        if name in differences.DAG_ATTRIBUTE_DEFAULTS:
            return dag._leo_written.get(name, differences.DAG_ATTRIBUTE_DEFAULTS[name])
        if name == "schedule_interval" and _is_plain_schedule(dag.schedule):
            return dag.schedule
        if name in differences.COMPUTED_DAG_ATTRIBUTES:
            return unknown(f"dag.{name}", Source("import", "airflow.models.dag.DAG"))
    return undefined_member(dag, name)


def permissions(given: Any) -> Any:
    """One role's list or set of actions, under the names that Airflow 2 gives them."""
    if not session.airflow2_rules or not all(type(action) is str for action in given):
        return given
    if differences.OLD_ACTIONS.keys().isdisjoint(given):
        return given
    return type(given)(differences.OLD_ACTIONS.get(action, action) for action in given)


def _is_plain_schedule(schedule: object) -> bool:
    return schedule is None or isinstance(schedule, str | dt.timedelta)


def operator_arguments(
    lineage: Iterable[str], given: Mapping[str, Any], kept: Container[str]
) -> dict[str, Any]:
    """`kept`: names that the author's own class takes, which are its business."""
    lineage = list(lineage)
    renames = airflow2.renames_for(lineage)
    for name, homes in differences.LINGERING_ARGUMENTS.items() if session.airflow2_rules else ():
        if not any(path.startswith(homes) for path in lineage):
            renames.pop(name, None)
    _warn_of(given, renames, kept)
    return airflow2.renamed(given, renames, kept)


def trigger_rule(value: Any) -> Any:
    check_trigger_rule(value)
    if not isinstance(value, str) or value not in table.TRIGGER_RULES:
        return value
    new = table.TRIGGER_RULES[value]
    message = f"Airflow 3 has no trigger rule `{value}`"
    removed(Subject("old-trigger-rule", str(value)), message, f"use `{new}`", argument="trigger_rule")
    return new


def days_ago(n: Any, hour: Any = 0, minute: Any = 0, second: Any = 0, microsecond: Any = 0) -> Any:
    """Built as `fix` spells it, so that both give one artifact."""
    import pendulum

    day = hooks.guarded(pendulum.today)("UTC").add(days=-n)
    time = {"hour": hour, "minute": minute, "second": second, "microsecond": microsecond}
    given = {unit: count for unit, count in time.items() if count}
    return day.set(**given) if given else day


def apply_defaults(func: Any) -> Any:
    return func


STAND_INS = {table.DAYS_AGO: days_ago, table.APPLY_DEFAULTS: apply_defaults}
