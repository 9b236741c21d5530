"""What every kind of task has: its place in the graph, its tries, and BaseOperator's arguments."""

from __future__ import annotations

from collections.abc import Mapping

from leoflow_artifact.model import Task
from leoflow_artifact.values import Json
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.targets.format_1 import allowed, settings
from leoflow_compiler.targets.format_1.refusals import Refusals, Refuser, Uncarried
from leoflow_compiler.targets.format_1.values import is_id, plain, seconds, whole
from leoflow_compiler.targets.format_1.work import Work, work_of
from leoflow_shim.api.base_arguments import BASE_DEFAULTS

# By field: its argument, its key in leoflow.yaml, and its range.
_NUMBERS: dict[str, tuple[str, str, tuple[int, ...]]] = {
    "retries": ("retries", "retries", (0, 100)),
    "retry_delay_seconds": ("retry_delay", "retry_delay_seconds", (0,)),
    "execution_timeout_seconds": ("execution_timeout", "execution_timeout_seconds", (1,)),
    "pool_slots": ("pool_slots", "size", (1, 1024)),
}
# Of BaseOperator's arguments, those that another function reads.
_READ_ELSEWHERE = frozenset(
    {"start_date", "retry_exponential_backoff", "max_retry_delay", "on_failure_callback", "do_xcom_push"}
)
_NO_SKIPS = "let every task run, and decide inside it whether there is work to do"


def task_entry(task: Task, built: BuiltDag, config: Config, refusals: Refusals) -> dict[str, Json]:
    origin = built.tasks[task.task_id]
    refuse = Refuser(refusals, f"task `{task.task_id}`", origin.span_of)
    own = config.tasks.get(task.task_id, {}) if built.dag.dag_id == config.dag_id else {}
    _refuse_structure(task, origin, refuse)
    arguments = _own_arguments(task, origin, refuse)
    work = work_of(Work(task, origin, built.dag, arguments, _params(task, refuse), refuse))
    pod = settings.of_task(own, config)
    if "env" in work:
        pod["env"] = work.pop("env") | pod.get("env", {})
    optional = {
        "depends_on": list(task.depends_on),
        "trigger_rule": task.trigger_rule != Task.trigger_rule and task.trigger_rule,
        "pool": task.pool != Task.pool and task.pool,
    }
    return {
        "task_id": task.task_id,
        **work,
        **{key: value for key, value in optional.items() if value},
        **_numbers(task, origin, own, config, refuse),
        **_backoff(task, refuse),
        **pod,
    }


def _refuse_structure(task: Task, origin: TaskOrigin, refuse: Refuser) -> None:
    if task.group and task.task_id.startswith(f"{task.group}."):
        way_out = "give the group `prefix_group_id=False`, and its tasks ids that are unique in the DAG"
        refuse("task_id", "its group puts a dot in its id", way_out)
    elif not is_id(task.task_id):
        refuse(
            "task_id", "its id isn't valid", "use up to 200 ASCII letters, digits, `_` and `-`, with no dot"
        )
    if task.setup or task.teardown:
        way_out = 'make it an ordinary task; `trigger_rule="all_done"` runs a clean-up after a failure too'
        refuse(origin.span, f"it is a {'setup' if task.setup else 'teardown'}", way_out)
    if task.trigger_rule not in allowed.TRIGGER_RULES and not task.teardown:
        way_out = f"use one of {', '.join(allowed.TRIGGER_RULES)}"
        refuse("trigger_rule", f"the scheduler lacks the trigger rule `{task.trigger_rule}`", way_out)
    if task.mapping:
        problem = f"it is mapped with `.{task.mapping.kind}`"
        refuse(origin.mapped_at or origin.span, problem, "build the tasks in a loop")
    if task.defers:
        way_out = "set `deferrable=False`" if origin.deferral_switch else "use a synchronous operator"
        refuse(
            "deferrable", "it defers", f'{way_out}; for a long wait, use a sensor with `mode="reschedule"`'
        )
    if task.skips:
        refuse(origin.span, "it branches" if task.skips == "branch" else "it skips other tasks", _NO_SKIPS)
    if task.dag_result:
        refuse(origin.span, "a run has no result", "don't mark the task as one; read its XCom instead")
    for name in sorted(task.attributes.keys() - allowed.DESCRIPTIVE_TASK_ARGUMENTS):
        refuse(
            name, f"`{name}` is assigned after the operator is built", "pass it as an argument, or remove it"
        )
    for name in allowed.unlisted_fields(task):
        refuse(name, *allowed.no_place_for(name))


def _own_arguments(task: Task, origin: TaskOrigin, refuse: Refuser) -> dict[str, Json]:
    """Those that the operator itself acts on. The rest are for Airflow's scheduler and worker."""
    own = {}
    for name, value in task.args.items():
        if name not in BASE_DEFAULTS or name in origin.detached.own_parameters or name == "do_xcom_push":
            own[name] = value
        elif not _is_harmless(name, value, task):
            refuse(name, *allowed.no_place_for(name))
    return own


def _is_harmless(name: str, value: Json, task: Task) -> bool:
    if name == "email" and task.args.get("email_on_failure") is task.args.get("email_on_retry") is False:
        return True
    listed = (allowed.DESCRIPTIVE_TASK_ARGUMENTS, allowed.INERT_TASK_ARGUMENTS, _READ_ELSEWHERE)
    unset = value in (None, [], {}, "") or (value is False and not BASE_DEFAULTS[name])
    return unset or value == BASE_DEFAULTS[name] or any(name in names for names in listed)


def _params(task: Task, refuse: Refuser) -> dict[str, Json]:
    params = {}
    for name, param in task.params.items():
        with refuse.carrying("params", f"params.{name}"):
            if param.schema or not param.default:
                raise Uncarried("a `Param` that has to be checked", "declare it in the DAG's `params`")
            params[name] = plain(param.default[0])
    return params


def _numbers(
    task: Task, origin: TaskOrigin, own: Mapping[str, Json], config: Config, refuse: Refuser
) -> dict[str, Json]:
    """Each one that anybody set, even to Airflow's default, since the control plane has defaults too."""
    numbers = {}
    for field, (argument, key, limits) in _NUMBERS.items():
        value, span = getattr(task, field), origin.span_of(argument)
        in_source = field not in task.configured and (
            argument in origin.arguments or value != getattr(Task, field)
        )
        if key in own:
            value, span = own[key], config.span_of("tasks", task.task_id, key)
        elif not in_source and key in config.defaults:
            value, span = config.defaults[key], config.span_of("defaults", key)
        elif not in_source or value is None:
            continue
        try:
            numbers[field] = whole(value, *limits)
        except Uncarried as error:
            refuse(span, f"`{field}` would be {error.args[0]}", error.args[1])
    return numbers


def _backoff(task: Task, refuse: Refuser) -> dict[str, Json]:
    entry: dict[str, Json] = {}
    with refuse.carrying("retry_exponential_backoff"):
        factor = plain(task.args.get("retry_exponential_backoff"))
        if factor is True or (factor and factor > 0 and factor != 1):
            entry["retry_exponential_backoff"] = 2.0 if factor is True else float(factor)
    # Airflow caps only a delay that grows.
    if entry:
        with refuse.carrying("max_retry_delay"):
            if cap := seconds(task.args.get("max_retry_delay")):
                entry["max_retry_delay_seconds"] = whole(cap, 0)
    return entry
