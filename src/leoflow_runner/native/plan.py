"""Decides, before anything runs, whether a task can run natively, and gets it ready if so."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json, decode, is_known, resolve_path, tag_of, walk
from leoflow_runner.native import NeedsAirflow
from leoflow_runner.native.members import Usage
from leoflow_runner.native.operators import Operator, operator_for
from leoflow_runner.native.waiting.sensor import Sensor, check_sensor

if TYPE_CHECKING:
    from leoflow_runner.native.source import LoadedSource

_RENDERING_OPTIONS = (
    "user_defined_macros",
    "user_defined_filters",
    "jinja_environment_kwargs",
    "template_undefined",
)


@dataclass(frozen=True)
class Result:
    """Another task's, in an argument."""

    task_id: str
    key: str


@dataclass(frozen=True)
class Plan:
    """All that a native try needs. A task has a plan only if nothing in it needs Airflow."""

    # The artifact's, which decides retries and timeouts.
    task: Task
    operator: Operator
    arguments: dict[str, Any]
    # The DAG and the task as the source builds them, if that was needed.
    live_dag: Dag
    live_task: Task
    pulls: bool

    @property
    def as_objects(self) -> bool:
        return self.live_dag.options.get("render_template_as_native_obj") is True


def plan_for(task: Task, dag: Dag, source: LoadedSource | None, root: str, has_date: bool) -> Plan:
    """Raises NeedsAirflow."""
    operator = operator_for(task)
    assert operator is not None
    live_dag = source.model if source and task.from_source else dag
    live = live_dag.tasks_by_id[task.task_id]
    if options := [name for name in _RENDERING_OPTIONS if name in live_dag.options]:
        raise NeedsAirflow(f"its DAG has `{options[0]}`")
    params = [[*param.default, param.schema] for owner in (dag, task) for param in owner.params.values()]
    if not is_known([params, live.owner, live.args.get("email")]):
        raise NeedsAirflow("its params, owner or email are known only at run time")
    usage, arguments = Usage(dag.dag_id, has_date), dict(operator.defaults)
    for name in live.args.keys() & operator.defaults.keys():
        if source and task.from_source and _is_taken_from_source(operator, name, live.args[name]):
            arguments[name] = source.argument(task.task_id, name)
        elif name not in operator.functions:
            arguments[name] = _decoded(name, live.args[name], name in operator.templated, root, usage)
    if isinstance(operator, Sensor):
        check_sensor(arguments)
    operator.check(arguments)
    for text in _texts([arguments[name] for name in operator.templated]):
        if text.endswith(operator.template_ext):
            raise NeedsAirflow("it names a template file that wasn't inlined")
        if "{" in text:
            from leoflow_runner.native.templates import check_template

            check_template(text, usage)
    _check_functions(operator, arguments, usage)
    return Plan(task, operator, arguments, live_dag, live, usage.pulls)


def _check_functions(operator: Operator, arguments: dict[str, Any], usage: Usage) -> None:
    positional, named = arguments.get("op_args", [None]) or (), arguments.get("op_kwargs") or {}
    if not isinstance(positional, list | tuple) or not isinstance(named, dict):
        raise NeedsAirflow("its function's arguments are known only at run time")
    usage.own_keys = {*named, *arguments.keys() & {"templates_dict"}}
    for function in filter(None, (arguments[name] for name in operator.functions)):
        from leoflow_runner.native.functions import check_function

        check_function(function, len(positional), usage)


def _is_taken_from_source(operator: Operator, name: str, value: Json) -> bool:
    if name in operator.functions:
        return True
    # A sensor hands its times to no code that could tell one class of zone from another.
    return not isinstance(operator, Sensor) and _has_zone(name, value)


def _has_zone(name: str, value: Json) -> bool:
    """The artifact keeps a time zone's name but not its class, so such a value is taken from the source."""
    tags = {tag_of(part) for part in walk(value)}
    if tags.isdisjoint({"$datetime", "$time", "$timezone"}):
        return False
    if not is_known(value) or not tags.isdisjoint({"$xcom", "$file"}):
        raise NeedsAirflow(f"its `{name}` mixes times with values that are resolved when it runs")
    return True


def _decoded(name: str, value: Json, templated: bool, root: str, usage: Usage) -> Any:
    def tagged(tag: str, held: Json) -> Any:
        if tag == "$path":
            return resolve_path(root, held)
        if tag == "$file":
            return held["text"]
        if tag != "$xcom" or not templated:
            raise NeedsAirflow(f"its `{name}` holds a value that only Airflow can resolve ({tag})")
        usage.pulls = True
        return Result(held["task_id"], held["key"])

    return decode(value, tagged)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple | set):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
