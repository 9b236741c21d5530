"""Why Airflow can't schedule a DAG from its artifact alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from leoflow_artifact.airflow.argument_groups import CALLBACKS, TASK_FIELDS
from leoflow_artifact.bundled import is_built_for_parsing
from leoflow_artifact.clock_dates import is_clock_date
from leoflow_artifact.model import Dag, Expansion, Param, Schedule, Task
from leoflow_artifact.values import Json, is_known, payloads, tag_of
from leoflow_shim.api.base_arguments import BASE_DEFAULTS

# Only a worker uses these, and it has the source.
_OPTIONS_FOR_RUNNING = (
    *(*CALLBACKS, "sla_miss_callback", "template_searchpath", "template_undefined"),
    *("user_defined_macros", "user_defined_filters", "jinja_environment_kwargs"),
)
_ARGUMENTS_FOR_RUNNING = (*CALLBACKS, "pre_execute", "post_execute", "retry_policy", "logger_name")
# They name another DAG, which Airflow stores as a dependency.
_OTHER_DAGS = ("trigger_dag_id", "external_dag_id")
_BUILDABLE = ("airflow.sdk.definitions.", "kubernetes.client.")


def source_reasons(dag: Dag) -> list[str]:
    reasons = list(_of_schedule(dag.schedule))
    for name in ("start_date", "end_date"):
        date = getattr(dag, name)
        if not is_known(date) and not is_clock_date(date.get("$runtime", "")):
            reasons.append(_unknown(f"its `{name}`"))
    settings = {"description": dag.description, "tags": dag.tags, **dag.options}
    if dag.deadlines:
        settings["deadline"] = [vars(deadline) for deadline in dag.deadlines]
    for name, value in settings.items():
        if name not in _OPTIONS_FOR_RUNNING and not _is_buildable(value):
            reasons.append(_unknown(f"its `{name}`"))
    reasons += _of_params(dag.params)
    for group in dag.groups:
        if not is_known(dict(group.options)) or not _has_length(group.mapping):
            reasons.append(_unknown(f"an argument of the group `{group.group_id}`"))
    if not is_known([label.label for label in dag.labels]):
        reasons.append(_unknown("a label"))
    first_task: dict[str, str] = {}
    for task in dag.tasks:
        reasons += _of_params(task.params)
        for name in _unknown_arguments(task):
            first_task.setdefault(name, task.task_id)
    reasons += [_unknown(f"`{name}` of `{task_id}`") for name, task_id in first_task.items()]
    return list(dict.fromkeys(reasons))


def _unknown(what: str) -> str:
    return f"only the source has {what}"


def _of_schedule(schedule: Schedule) -> Iterator[str]:
    if schedule.kind == "custom" and not schedule.partitioned:
        yield "it has a custom timetable"
    elif not _is_buildable([schedule.delta, schedule.assets, *schedule.args.values()]):
        yield _unknown("a part of its schedule")
    if schedule.time:
        yield from _of_schedule(schedule.time)


def _of_params(params: Mapping[str, Param]) -> Iterator[str]:
    for name, param in params.items():
        if not is_known([*param.default, param.description, param.schema]):
            yield _unknown(f"the param `{name}`")


def _unknown_arguments(task: Task) -> Iterator[str]:
    arguments = {**task.args, **task.attributes, **task.presets}
    for name, value in arguments.items():
        is_stored = name in _OTHER_DAGS or (name in BASE_DEFAULTS and name not in _ARGUMENTS_FOR_RUNNING)
        if is_stored and not _is_buildable(value):
            yield name
    yield from (name for name in task.attributes if name in TASK_FIELDS)
    of_class = task.subclass.get("attributes", {})
    yield from (name for name, value in of_class.items() if not is_known(value))
    starts_from_trigger = arguments.get("start_from_trigger", of_class.get("start_from_trigger"))
    if starts_from_trigger and not is_built_for_parsing(task):
        yield "start_trigger_args"
    if task.mapping and not _has_length(task.mapping):
        yield task.mapping.kind


def _is_buildable(value: Json) -> bool:
    """Airflow's own definitions and Kubernetes' models can be made from their arguments."""
    tag = tag_of(value)
    if tag == "$object" and value[tag]["class"].startswith(_BUILDABLE):
        state = dict(value[tag]["state"])
        if tag_of(state.get("callback_callable")) == "$function":
            # Airflow stores its path, in which a DAG file's module has a name that depends on the machine.
            return False
        return _is_buildable(state)
    if tag in ("$runtime", "$function", "$object"):
        return False
    if isinstance(value, dict):
        return all(map(_is_buildable, value.values()))
    return not isinstance(value, list) or all(map(_is_buildable, value))


def _has_length(mapping: Expansion | None) -> bool:
    """The scheduler needs only the number of instances. The worker takes their arguments from the source."""
    if mapping is None:
        return True
    for value in mapping.over.values() if mapping.kind == "expand" else [mapping.over]:
        tag = tag_of(value)
        if tag in ("$runtime", "$object") or (tag in ("$dict", "$set") and any(payloads(value, "$runtime"))):
            return False
    return True
