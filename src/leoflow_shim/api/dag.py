"""The DAG, and the decorator that builds one."""

from __future__ import annotations

import datetime as dt
import functools
import inspect
import os
from collections.abc import Callable
from typing import Any

from leoflow_artifact.airflow.settings import DAG_SETTINGS, DATA_INTERVALS
from leoflow_shim.api import airflow2_checks, legacy
from leoflow_shim.api.changed_defaults import warn_of_changed_defaults
from leoflow_shim.api.context import scope
from leoflow_shim.api.dates import as_pendulum, in_utc, parse
from leoflow_shim.api.documents import docstring, documentation
from leoflow_shim.api.group import TaskGroup, refuse_duplicate
from leoflow_shim.api.keeping import kept
from leoflow_shim.api.params import NOTSET, DagParam, ParamsDict
from leoflow_shim.api.settings import default_timezone, pinned_defaults, setting
from leoflow_shim.api.timetables import timetable_for
from leoflow_shim.api.validation import dag_fields, graph, read_only
from leoflow_shim.api.wiring import check_id
from leoflow_shim.api.xcom import PlainXComArg
from leoflow_shim.core.exceptions import airflow_exception
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean
from leoflow_shim.symbolic.concrete import need, opened, plain_text
from leoflow_shim.symbolic.ordering import ordered
from leoflow_shim.symbolic.value import RuntimeValue

# Arguments that go into the artifact's `options` as given, with their defaults.
OPTIONS: dict[str, Any] = {
    "dag_display_name": None,
    "doc_md": None,
    "dagrun_timeout": None,
    "fail_fast": False,
    "max_consecutive_failed_dag_runs": 0,
    "deadline": None,
    "on_success_callback": None,
    "on_failure_callback": None,
    "sla_miss_callback": None,
    "template_searchpath": None,
    "template_undefined": None,
    "user_defined_macros": None,
    "user_defined_filters": None,
    "jinja_environment_kwargs": None,
    "render_template_as_native_obj": False,
    "is_paused_upon_creation": None,
    "access_control": None,
    "owner_links": None,
    "allowed_run_types": None,
    "disable_bundle_versioning": False,
    "rerun_with_latest_version": None,
}
_FIELDS: dict[str, Any] = {
    "description": None,
    "default_args": None,
    "start_date": None,
    "end_date": None,
    "schedule": None,
    "catchup": False,
    "max_active_runs": 16,
    "max_active_tasks": 16,
    "params": None,
    "tags": None,
    "auto_register": True,
}
ARGUMENTS = _FIELDS | OPTIONS
# These decide how runs are scheduled, so each must be concrete, and of this type.
_SCHEDULING: dict[str, Any] = {
    "catchup": object,
    "fail_fast": object,
    "render_template_as_native_obj": object,
    "max_active_runs": int,
    "max_active_tasks": int,
    "max_consecutive_failed_dag_runs": int,
    "dagrun_timeout": dt.timedelta,
}


def _reject(argument: str, message: str, help: str) -> None:
    session.reject(ValueError, "invalid-argument", message, help, argument=argument)


class DAG:
    """Stands in for Airflow's DAG: checks its arguments, and collects its tasks, groups and edges.

    Settings that decide scheduling are always concrete. The others may be run-time values.
    """

    # The rest of `ARGUMENTS` are attributes too.
    default_args: dict[str, Any]
    params: ParamsDict
    tags: Any
    doc_md: Any
    catchup: Any
    fail_fast: Any
    auto_register: Any
    max_active_runs: int
    template_searchpath: Any

    @airflow2_checks.signature("DAG", leading=2)
    def __init__(self, dag_id: Any, **given: Any) -> None:
        self._leo_place: Place = session.here()
        self.dag_id: str = plain_text(dag_id, "the DAG's id")
        check_id(self.dag_id, "dag_id")
        stated = [name for name, value in given.items() if value is not None or name == "catchup"]
        pinned = pinned_defaults(DAG_SETTINGS, stated)
        if "concurrency" in stated:
            pinned.pop("max_active_tasks", None)
        self._leo_written = given
        given = legacy.dag_arguments(given) | pinned
        for name in given.keys() - ARGUMENTS.keys():
            help = did_you_mean(
                name, ARGUMENTS, "a setting for the tasks belongs in `default_args`", in_code=True
            )
            session.reject(
                TypeError, "unknown-argument", f"a DAG has no argument `{name}`", help, argument=name
            )
        given = {name: value for name, value in given.items() if self._takes_argument(name, value)}
        self._leo_given = given
        self._leo_assigned_at: dict[str, Place] = {}
        self.fileloc = self._leo_place.file
        self.task_dict: dict[str, Any] = {}
        self.labels: dict[tuple[str, str], Any] = {}
        # Where each edge was first drawn.
        self._leo_edges: dict[tuple[str, str], Place] = {}
        # The highest `__N` among the task ids, by what precedes it.
        self._leo_suffixes: dict[str, int] = {}
        self._take_default_args(given.get("default_args", {}))
        for name in ARGUMENTS.keys() - {"default_args", "start_date", "end_date"}:
            setattr(self, name, given.get(name, ARGUMENTS[name]))
        self._take_default_params(given.get("params"))
        self._take_dates(given)
        intervals = setting(DATA_INTERVALS, session.airflow_version == 2)
        self.timetable = timetable_for(
            given.get("schedule"), lambda: self._leo_timezone, data_intervals=intervals
        )
        self.task_group = TaskGroup(None, parent_group=None, dag=self)
        self._validate()
        self._leo_built = True
        if session.is_migrating and session.airflow_version != 2:
            warn_of_changed_defaults(self, given)

    @staticmethod
    def _takes_argument(name: str, value: Any) -> bool:
        # `default_args` may be a run-time value that has yet to be opened, and has a check of its own.
        return name == "default_args" or dag_fields.is_taken(name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        name = legacy.dag_attribute(self, name, value)
        if "_leo_built" in vars(self):
            if read_only.refuses_assignment("DAG", self, name) or not dag_fields.is_taken(name, value):
                return
            self._leo_assigned_at[name] = session.here()
            if name == "allowed_run_types":
                dag_fields.check_run_types(value, self.timetable)
        if name == "schedule" and "timetable" in vars(self):
            _reject(
                name, "a DAG's schedule can't be changed once it is built", "give it as `DAG(schedule=...)`"
            )
        elif name in _SCHEDULING:
            value = need(value, f"`{name}`")
            value = ARGUMENTS[name] if value is None else value
            if value is not None and not isinstance(value, _SCHEDULING[name]):
                expected = _SCHEDULING[name].__name__
                _reject(
                    name, f"`{name}` must be of type {expected}, not {type(value).__name__}", "convert it"
                )
                value = ARGUMENTS[name]
        elif name == "doc_md":
            value = documentation(value)
        elif name == "params":
            value = ParamsDict(value)
        elif name == "tags":
            value = kept(value, "same")
            if not isinstance(value, RuntimeValue):
                value = list(value or ()) if session.airflow2_rules else _Tags(value or ())
                if any(isinstance(tag, str) and len(tag) > 100 for tag in value):
                    _reject("tags", "a tag is longer than 100 characters", "shorten it")
        elif name in ("deadline", "allowed_run_types"):
            value = kept(value, "copy")
        elif name == "access_control":
            value = _access_control(value)
        elif name == "template_searchpath" and isinstance(value, str):
            value = [value]
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        return legacy.old_dag_attribute(self, name)

    def _take_default_args(self, given: Any) -> None:
        given = opened(given, "`default_args`")
        if not isinstance(given, dict):
            _reject(
                "default_args",
                f"`default_args` must be a dict, not {type(given).__name__}",
                "use `{}` for none",
            )
            given = {}
        self.default_args = legacy.default_args(given)

    def _take_default_params(self, given: Any) -> None:
        if self.default_args.get("params", ()) is None:
            _reject("default_args", "the `params` in a DAG's `default_args` can't be None", "leave them out")
        defaults = ParamsDict(self.default_args.pop("params", None)).declared
        self.params.declared |= defaults
        # Airflow merges them into the author's dict, which another DAG may be given next.
        if type(given) is dict and given:
            given.update(defaults)

    def _take_dates(self, given: dict[str, Any]) -> None:
        defaults = self.default_args
        if isinstance(defaults.get("start_date"), str) and "start_date" not in given:
            defaults["start_date"] = parse(defaults["start_date"])
        self._start_as_given = given.get("start_date")
        if self._start_as_given is None:
            self._start_as_given = defaults.get("start_date")
        self.start_date = given.get("start_date", defaults.get("start_date"))
        self.end_date = given.get("end_date")
        for name in defaults.keys() & {"start_date", "end_date"}:
            date = defaults[name]
            defaults[name] = in_utc(parse(date, self._leo_timezone) if isinstance(date, str) else date, name)

    def _validate(self) -> None:
        scheduled = self.timetable.can_be_scheduled
        has_start = self._leo_start is not None or "start_date" in self.default_args
        if session.airflow2_rules:
            airflow2_checks.check_dag(self._leo_written, has_start)
        elif scheduled and self.catchup and not has_start and session.airflow_version != 2:
            _reject(
                "catchup", "`catchup=True` needs a start date", "add `start_date=`, or turn `catchup` off"
            )
        dag_fields.check_run_types(vars(self)["allowed_run_types"], self.timetable)
        if self.timetable.kind == "continuous" and self.max_active_runs > 1:
            _reject("schedule", "a continuous DAG can have only one active run", "add `max_active_runs=1`")
        for name, param in self.params.items() if scheduled else ():
            if problem := param.problem():
                message = f"a scheduled DAG needs a valid default for the param `{name}`: {problem}"
                _reject("params", message, "correct the default, or use `schedule=None`")

    @property
    def timezone(self) -> Any:
        """What the file reads, which is always one of pendulum's zones."""
        import pendulum

        zone, start = self._leo_timezone, self._start_as_given
        moment = start if isinstance(start, dt.datetime) else dt.datetime(2000, 1, 1)
        return pendulum.instance(moment, tz=zone).timezone

    @property
    def _leo_timezone(self) -> Any:
        """That of the start date. A date from the clock has a known zone though its value isn't."""
        start = self._start_as_given
        if isinstance(start, RuntimeValue):
            from_clock = all(source.kind == "clock" for source in start._leo.sources)
            start = start._leo.shadow if from_clock else need(start, "the DAG's time zone")
        return (
            getattr(parse(start) if isinstance(start, str) else start, "tzinfo", None) or default_timezone()
        )

    @property
    def start_date(self) -> Any:
        return as_pendulum(self._leo_start)

    @start_date.setter
    def start_date(self, value: Any) -> None:
        self._leo_start = in_utc(value, "start_date")

    @property
    def end_date(self) -> Any:
        return as_pendulum(self._leo_end)

    @end_date.setter
    def end_date(self, value: Any) -> None:
        self._leo_end = in_utc(value, "end_date")

    def __enter__(self) -> DAG:
        scope.dags.append(self)
        return self

    def __exit__(self, *raised: object) -> None:
        scope.dags.pop()
        if self.auto_register:
            scope.registered[id(self)] = self

    def __repr__(self) -> str:
        return f"<DAG: {self.dag_id}>"

    _leo_text = __repr__

    def __deepcopy__(self, memo: object) -> DAG:
        return self

    def __getitem__(self, node_id: str) -> Any:
        return self.task_group_dict.get(node_id) or self.get_task(node_id)

    @property
    def tasks(self) -> list[Any]:
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        return list(self.task_dict)

    @property
    def roots(self) -> list[Any]:
        return [task for task in self.tasks if not task.upstream_task_ids]

    @property
    def leaves(self) -> list[Any]:
        return [task for task in self.tasks if not task.downstream_task_ids]

    @property
    def teardowns(self) -> list[Any]:
        return [task for task in self.tasks if task.is_teardown]

    @property
    def folder(self) -> str:
        return os.path.dirname(self.fileloc)

    @property
    def task_group_dict(self) -> dict[str, TaskGroup]:
        return {key: group for key, group in self.task_group.get_task_group_dict().items() if key is not None}

    @property
    def task(self) -> Any:
        from leoflow_shim.api.taskflow import task

        return functools.partial(task, dag=self)

    def param(self, name: str, default: Any = NOTSET) -> DagParam:
        return DagParam(self, name, default)

    def has_task(self, task_id: str) -> bool:
        return task_id in self.task_dict

    def has_task_group(self, task_group_id: str) -> bool:
        return task_group_id in self.task_group_dict

    def get_task(self, task_id: str) -> Any:
        if task_id not in self.task_dict:
            help = did_you_mean(
                need(task_id), self.task_dict, "create the task before it is looked up", in_code=True
            )
            message = f"this DAG has no task `{need(task_id)}`"
            session.fail(airflow_exception("TaskNotFound"), "invalid-wiring", message, help)
        return self.task_dict[task_id]

    def set_dependency(self, upstream_task_id: str, downstream_task_id: str) -> None:
        self.get_task(upstream_task_id).set_downstream(self.get_task(downstream_task_id))

    def add_task(self, task: Any) -> None:
        if task.task_id in self.task_dict and task._dag is self:
            refuse_duplicate("task", task.task_id, task._leo_place)
            return
        if task._dag not in (None, self):
            session.fail(
                ValueError, "invalid-wiring", f"`{task.task_id}` is in another DAG", "build a new task"
            )
        if len(self.task_dict) >= session.max_tasks:
            help = "split the DAG, or map a task over a list with `expand`"
            session.stop("limit-exceeded", f"this DAG has more than {session.max_tasks:,} tasks", help)
        session.on_new_task()
        used = self.task_group.used_ids
        if task.task_id in used:
            refuse_duplicate("task", task.task_id, used[task.task_id])
        vars(task)["_dag"] = self
        if not task.task_group:
            (scope.group(self) or self.task_group).add(task)
        self.task_dict.setdefault(task.task_id, task)
        if task.task_id not in used:
            used.add(task.task_id, task._leo_place)
        stem, _, number = task.task_id.rpartition("__")
        if number.isdecimal():
            self._leo_suffixes[stem] = max(int(number), self._leo_suffixes.get(stem, 0))
        if self.fail_fast and task.trigger_rule not in ("all_success", "all_done_setup_success"):
            _reject(
                "trigger_rule",
                "a `fail_fast` DAG allows only the default trigger rule",
                "drop one of the two",
            )

    def add_tasks(self, tasks: Any) -> None:
        for task in ordered(tasks):
            self.add_task(task)

    def validate(self) -> None:
        """The timetable and the owners' links were checked as they were set."""
        self.validate_setup_teardown()

    def validate_setup_teardown(self) -> None:
        graph.check_work_after_setups(self, functools.partial(session.fail, ValueError))

    def check_cycle(self) -> None:
        airflow2_checks.refuse_new_method("DAG.check_cycle")
        graph.check_cycles(
            self, functools.partial(session.fail, airflow_exception("AirflowDagCycleException"))
        )

    def topological_sort(self, include_subdag_tasks: Any = NOTSET) -> tuple[Any, ...]:
        if include_subdag_tasks is not NOTSET and session.airflow_version != 2:
            raise TypeError("in Airflow 3 `topological_sort` takes no arguments")
        tasks = []
        for task in self.task_group._leo_tasks_in_order():
            tasks.append(task)
            subdag = vars(task).get("subdag")
            if include_subdag_tasks is not NOTSET and include_subdag_tasks and isinstance(subdag, DAG):
                tasks += subdag.topological_sort(include_subdag_tasks)
        return tuple(tasks)

    def add_result(self, xcom_arg: Any) -> Any:
        airflow2_checks.refuse_new_method("DAG.add_result")
        if not _is_result(xcom_arg):
            session.fail(
                ValueError, "invalid-argument", "a DAG's result must be a task's return value", "pass that"
            )
        xcom_arg.operator.returns_dag_result = True
        return xcom_arg


class _Tags(list[Any]):
    """A set in Airflow; a list here, since hashing would need the value of a run-time tag."""

    add = list.append
    update = list.extend

    def __or__(self, other: Any) -> _Tags:
        return _Tags([*self, *other])


def _access_control(given: Any) -> Any:
    """Airflow copies the dict of roles and each role's list of actions, but not a role's dict."""
    roles = kept(given, "copy")
    if type(roles) is dict:
        for role, permissions in roles.items():
            if type(permissions) in (list, set):
                roles[role] = legacy.permissions(kept(permissions, "copy"))
    return roles


def _is_result(value: object) -> bool:
    return isinstance(value, PlainXComArg) and value.key == "return_value"


@airflow2_checks.signature("dag", leading=1)
def dag(dag_id_or_func: Any = None, **given: Any) -> Any:
    place = session.here()

    def decorate(function: Callable[..., Any]) -> Callable[..., DAG]:
        named = None if inspect.isfunction(dag_id_or_func) else plain_text(dag_id_or_func, "the DAG's id")
        dag_id = given.pop("dag_id", named if named and named.strip() else function.__name__)

        @functools.wraps(function)
        def build(*args: Any, **kwargs: Any) -> DAG:
            bound = inspect.signature(function).bind(*args, **kwargs)
            bound.apply_defaults()
            with session.pointing_at(place):
                built = DAG(dag_id, **given)
            with built:
                if built.doc_md is None or (isinstance(built.doc_md, str) and not built.doc_md):
                    vars(built)["doc_md"] = docstring(function) or built.doc_md
                result = function(
                    **{name: built.param(name, value) for name, value in bound.arguments.items()}
                )
                if _is_result(result) and not session.airflow2_rules:
                    built.add_result(result)
            return built

        return build

    return decorate(dag_id_or_func) if inspect.isfunction(dag_id_or_func) else decorate
