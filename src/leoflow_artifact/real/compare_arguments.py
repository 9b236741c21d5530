"""Compares a task's arguments with what real Airflow's operator was given."""

from __future__ import annotations

import datetime as dt
import inspect
from collections.abc import Iterator
from typing import Any

from leoflow_artifact.airflow.argument_groups import (
    LISTS,
    PLACEMENT,
    SETUP_FLAGS,
    TASK_FIELDS,
)
from leoflow_artifact.model import Task
from leoflow_artifact.real.airflow2 import in_new_names, is_airflow_2
from leoflow_artifact.real.expectation import Expect
from leoflow_artifact.real.recorder import given_to
from leoflow_artifact.real.snapshots import collections_held_by
from leoflow_artifact.real.values import encode_real
from leoflow_artifact.real.versions import defined_in, operator_module
from leoflow_artifact.values import Json, decode, duration_seconds, tag_of

_NOT_ARGS = frozenset({*PLACEMENT, *TASK_FIELDS, *SETUP_FLAGS, "mode"})
# The decorators and `partial` pass these even when the author didn't.
_IMPLIED = ("op_args", "op_kwargs", "multiple_outputs", "max_retry_delay", "inlets", "queue", "executor")
_DATES = ("start_date", "end_date")
ABSENT = {"$object": {"class": "nothing"}}


class RealArguments:
    def __init__(self, task: Task, real: Any, mapped: bool) -> None:
        self._task, self._real, self._mapped = task, real, mapped
        self._given = given_to(real)
        self._held = dict(real.partial_kwargs if mapped else real._BaseOperator__init_kwargs)
        if mapped:
            decorated = ("python_callable", "multiple_outputs") if task.decorator else ()
            self._held |= {name: getattr(real, name) for name in (*decorated, *_DATES)}
        self._defaults = {
            **real.dag.default_args,
            **(real.task_group.default_args if real.task_group else {}),
        }
        self._defaults |= self._given.arguments.get("default_args") or {}
        self._held = in_new_names(real.operator_class, self._held, task.args)
        self._given = self._given._replace(
            arguments=in_new_names(real.operator_class, self._given.arguments, task.args)
        )

    def compare(self, expect: Expect) -> None:
        for name, ours in self._task.args.items():
            if name in LISTS:
                listed = ours.get("$tuple", [ours]) if isinstance(ours, dict) else ours or []
                theirs = encode_real(list(_listed(getattr(self._real, name))))
                expect(f"args.{name}", ours if tag_of(ours) == "$runtime" else listed, theirs)
            elif not (name in _DATES and self._mapped):
                expect(f"args.{name}", ours, *self._acceptable(name, ours) or [ABSENT])

    def left_out(self) -> dict[str, Json]:
        """What the author gave and the artifact lacks."""
        names = sorted(self._set_by_author() - self._task.args.keys())
        return {name: encode_real(self._held.get(name)) for name in names}

    def _acceptable(self, name: str, ours: Json) -> list[Json]:
        kept = self._kept_after_change(name)
        found = kept or [*self._values_of(name)]
        if self._task.decorator and name == "op_args":
            found = [list(value) for value in found]
        acceptable = [*map(encode_real, found)]
        if name in self._given.before and not kept:
            acceptable.append(self._given.before[name])
        if (seconds := duration_seconds(ours)) is not None:
            acceptable += [ours for theirs in acceptable if duration_seconds(theirs) == seconds]
        if name in _DATES and tag_of(ours) != "$runtime":
            acceptable += [ours for value in found if _same_instant(ours, value)]
        return acceptable

    def _kept_after_change(self, name: str) -> list[Any]:
        """If the file changed the argument or its attribute after the call, the one value that is right."""
        argument, attribute = self._given.after.get(name), self._given.attributes.get(name)
        if argument is None:
            return []
        as_given = encode_real(argument.restored())
        if attribute is not None:
            stored, now = encode_real(attribute.restored()), vars(self._real).get(name)
            if stored != encode_real(now) and (stored == as_given or not (stored or as_given)):
                return [now]
            if now is not attribute.value:
                return []
        if as_given == encode_real(argument.value):
            return []
        return [argument.restored(collections_held_by(self._real))]

    def _values_of(self, name: str) -> Iterator[Any]:
        """Where an argument's value may be: a constructor can rework one that it took from `default_args`."""
        if name in self._held:
            yield self._held[name]
        if encode_real(self._given.arguments.get(name)) in (None, [], {}):
            if name in self._defaults:
                yield self._defaults[name]
            if hasattr(self._real, name):
                yield getattr(self._real, name)
            elif self._mapped:
                yield from _declared_default(self._real.operator_class, name)

    def _set_by_author(self) -> set[str]:
        held, given = self._held, self._given
        if self._mapped:
            names = held.keys() - {*_partial_defaults(), *_DATES}
            # Airflow 3.0 fills in an empty list for each callback.
            names -= {name for name in LISTS if held.get(name) == []}
            if is_airflow_2():
                # Its `partial` fills in empty values for the rest of its parameters.
                filled = inspect.signature(operator_module().partial).parameters
                names -= {name for name in filled if held.get(name) in (None, {})}
        else:
            names = given.arguments.keys() | (given.defaults.keys() & held.keys())
        names -= {*_NOT_ARGS, "definition_name"}
        return {name for name in names if name not in _IMPLIED or held.get(name)}


def _partial_defaults() -> Any:
    """What `partial` fills in for the author."""
    module = operator_module()
    return getattr(module, "OPERATOR_DEFAULTS", None) or module._PARTIAL_DEFAULTS


def _declared_default(kind: type, name: str) -> Iterator[Any]:
    """What an instance of a mapped task will get, where Airflow's configuration gives the default."""
    conf = defined_in("conf", "airflow.sdk.configuration", "airflow.configuration")
    if name == "timeout":
        yield conf.getfloat("sensors", "default_timeout")
    for ancestor in kind.__mro__[:-1]:
        if parameter := inspect.signature(vars(ancestor).get("__init__", lambda: None)).parameters.get(name):
            yield parameter.default
            return


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value] if value else []


def _same_instant(ours: Json, value: Any) -> bool:
    return (
        isinstance(value, dt.datetime)
        and tag_of(ours) in ("$datetime", "$pendulum")
        and decode(ours) == value
    )
