"""Which arguments of a task go into the artifact, and which of them Airflow renders."""

from __future__ import annotations

from typing import Any

from leoflow_artifact.airflow.argument_groups import (
    LISTS,
    PLACEMENT,
    SETUP_FLAGS,
    TASK_FIELDS,
)
from leoflow_shim.api import base_arguments as base
from leoflow_shim.api.keeping import is_collection, parts_of
from leoflow_shim.api.operator import BaseOperator, BaseSensorOperator
from leoflow_shim.core.facts import OperatorFacts
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.value import RuntimeValue, unknown

# What Airflow stores of a task's class.
_CLASS_ATTRIBUTES = (
    *("custom_operator_name", "start_from_trigger", "template_ext", "template_fields"),
    *("template_fields_renderers", "ui_color", "ui_fgcolor"),
)
# The artifact has these elsewhere.
_NO_PRESETS = (*LISTS, *PLACEMENT, *TASK_FIELDS, *SETUP_FLAGS, "executor_config", "start_date", "end_date")
_PRESET_DEFAULTS = sorted(pair for pair in base.BASE_DEFAULTS.items() if pair[0] not in _NO_PRESETS)
# BaseOperator itself converts these when they are given.
_CONVERTED = ("max_retry_delay", "resources", "task_display_name")


def is_own_class(kind: type[BaseOperator]) -> bool:
    return "_leo_path" not in vars(kind)


def given_arguments(task: Any, kind: type[BaseOperator]) -> dict[str, Any]:
    """What the author gave, and what was put later into a list or dict that the constructor made."""
    given, facts = dict(task._leo.given), kind._leo_facts
    _add_base_collections(given, vars(task))
    if facts and not is_own_class(kind):
        _add_stored_collections(given, vars(task), facts)
    for name in _changed_unknowably(task, kind):
        text = f"dag.get_task({task.task_id!r}).{name}"
        given[name] = unknown(text, Source("import", kind._leo_path))
    own = facts.parameters if facts else {}
    fields = (*TASK_FIELDS, "mode") if issubclass(kind, BaseSensorOperator) else TASK_FIELDS
    for name in (*(field for field in fields if field not in own), *PLACEMENT):
        given.pop(name, None)
    if not task._leo.decorator:
        return given
    given["op_args"] = list(given.get("op_args", ()))
    return {k: v for k, v in given.items() if k not in ("op_args", "op_kwargs", "inlets") or _is_filled(v)}


def chosen_by_constructor(task: Any, given: dict[str, Any]) -> dict[str, Any]:
    """BaseOperator's arguments, where the task holds neither what was given nor the default."""
    chosen, attributes = {}, vars(task)
    for name, default in _PRESET_DEFAULTS:
        held = attributes.get(name)
        if held is None or held is given.get(name, default):
            continue
        if name in task._leo.assigned or (name in given and name in _CONVERTED):
            continue
        # What a provider's constructor makes of an argument is unknown, and `args` has the argument.
        if is_own_class(type(task)) or not isinstance(held, RuntimeValue):
            chosen[name] = held
    return chosen


def own_class_attributes(task: Any, kind: type[BaseOperator]) -> dict[str, Any]:
    """Those that the project's classes or their constructors set."""
    owners: list[object] = [one for one in kind.__mro__ if one.__module__ in session.module_names]
    if isinstance(task, kind):
        owners.insert(0, task)
    attributes = {}
    for name in _CLASS_ATTRIBUTES:
        if any(name in vars(owner) for owner in owners):
            attributes[name] = getattr(task if isinstance(task, kind) else kind, name)
    return attributes


def _changed_unknowably(task: Any, kind: type[BaseOperator]) -> set[str]:
    """The arguments that changed after the call, where only the constructor knows whether that shows."""
    record, facts = task._leo, kind._leo_facts
    changed = {name for name, snapshot in record.snapshots.items() if snapshot.changed()}
    if changed and is_own_class(kind):
        # The author's constructor did run, so it can be seen whether the task holds the very object.
        held = {id(part) for part in parts_of(list(vars(task).values()))}
        passed_on = {id(value) for name, value in record.passed.items() if not _is_held(facts, name)}
        changed = {name for name in changed if id(record.given[name]) not in held - passed_on}
    for name, how in facts.attributes.items() if facts else ():
        value = vars(task).get(name)
        if isinstance(value, RuntimeValue) and value._leo.changed:
            changed.update(one for one in how.parameters if is_collection(record.given.get(one)))
    if record.decorator:
        # The call made these two itself, and the operator holds what is in them.
        changed -= {"op_args", "op_kwargs"}
    return changed


def _is_held(facts: OperatorFacts | None, name: str) -> bool:
    return facts is None or name not in facts.parameters or facts.keeps.get(name, "modified") != "modified"


def _add_base_collections(given: dict[str, Any], held: dict[str, Any]) -> None:
    for name in LISTS:
        if held[name] is not None and not _same_items(held[name], base.as_collection(given.get(name))):
            given[name] = held[name]
    config = held["executor_config"]
    if config is not given.get("executor_config") and config not in (None, {}):
        given["executor_config"] = config


def _add_stored_collections(given: dict[str, Any], held: dict[str, Any], facts: OperatorFacts) -> None:
    for name, how in facts.attributes.items():
        value = held.get(name)
        parameter = facts.parameters.get(how.parameters[0]) if how.parameters else None
        if not (how.verbatim and parameter and type(value) in (list, dict) and value):
            continue
        if value is not given.get(how.parameters[0]) and value not in (parameter.default, how.fallback):
            given[how.parameters[0]] = value


def templated_arguments(task: Any, kind: type[BaseOperator], given: dict[str, Any]) -> set[str]:
    record, fields = task._leo, task.template_fields
    names = {*given, *record.assigned}
    if record.expansion and record.expansion.kind == "expand" and not record.decorator:
        names |= record.expansion.over.keys()
    rendered = set(fields)
    facts = kind._leo_facts
    for name in fields:
        if facts and name in facts.attributes:
            rendered.update(facts.attributes[name].parameters)
    if is_own_class(kind):
        rendered |= _held_in_templated_fields(task, given)
    return names & rendered


def _held_in_templated_fields(task: Any, given: dict[str, Any]) -> set[str]:
    """The arguments that the author's constructor stored in a templated field, under any name."""
    held = [getattr(task, name, None) for name in task.template_fields]
    names = set()
    for name, value in given.items():
        if is_renderable(value) and any(value is one for one in held):
            names.add(name)
    return names


def _same_items(held: Any, given: list[Any]) -> bool:
    held = base.as_collection(held)
    return len(held) == len(given) and all(one is other for one, other in zip(held, given, strict=True))


def _is_filled(value: object) -> bool:
    return isinstance(value, RuntimeValue) or bool(value)


def is_renderable(value: object) -> bool:
    return value is not None and not isinstance(value, int | float)
