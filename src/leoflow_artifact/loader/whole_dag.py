"""The whole DAG from its artifact, with all that the scheduler and the UI take from it."""

from __future__ import annotations

import datetime as dt
import pkgutil
from collections.abc import Container
from typing import Any

from airflow import sdk
from airflow.sdk.bases.decorator import task_decorator_factory

from leoflow_artifact.airflow.argument_groups import CALLBACKS, SETUP_FLAGS
from leoflow_artifact.bundled import class_key
from leoflow_artifact.loader.deployed import Deployed
from leoflow_artifact.loader.stand_ins import BASE_ARGUMENTS, named_function, stand_in_class
from leoflow_artifact.model import Group, Schedule, Task
from leoflow_artifact.rebuild.dag import Rebuilder
from leoflow_artifact.rebuild.schedules import timetable, zone_named
from leoflow_artifact.values import Json, is_known, tag_of

_KUBERNETES = "kubernetes.client."
_AIRFLOWS_DEFINITIONS = ("airflow.sdk.definitions.", _KUBERNETES)


class WholeDag(Rebuilder):
    """A task that isn't wanted gets a stand-in. With `failure`, those fail with that message when run."""

    def __init__(self, deployed: Deployed, failure: str | None = None) -> None:
        self._deployed, self._failure = deployed, failure
        self._is_building_real = False
        self._classes: dict[str, Any] = {}
        super().__init__(deployed.model, deployed.root)

    def build(self, wanted: Container[str]) -> Any:
        super().build(wanted)
        for task in self._model.tasks:
            operator = self.dag.task_dict[task.task_id]
            if task.on_failure_fail_dagrun:
                operator.on_failure_fail_dagrun = True
            if task.dag_result:
                operator.returns_dag_result = True
        for group in self._model.groups:
            self._group(group.group_id)
        for group in self._model.groups:
            self._finish_group(group)
        for label in self._model.labels:
            self.dag.set_edge_info(label.upstream, label.downstream, {"label": self._value(label.label)})
        return self.dag

    def _new_dag(self) -> Any:
        model = self._model
        options: dict[str, Any] = {}
        for name, value in model.options.items():
            if name in CALLBACKS:
                options[name] = self._deployed.callback(None, name)
            elif name == "deadline" and model.deadlines:
                options[name] = [sdk.DeadlineAlert(**self._value(vars(one))) for one in model.deadlines]
            elif is_known(value):
                # The others are for rendering, and with them every task comes from the source.
                options[name] = self._value(value)
        return sdk.DAG(
            model.dag_id,
            schedule=self._schedule(model.schedule),
            description=self._value(model.description),
            tags=self._value(model.tags),
            start_date=self._date(model.start_date),
            end_date=self._date(model.end_date),
            catchup=model.catchup,
            max_active_runs=model.max_active_runs,
            max_active_tasks=model.max_active_tasks,
            params=self._params(model.params),
            auto_register=False,
            **options,
        )

    def _date(self, value: Json) -> Any:
        if tag_of(value) == "$runtime":
            from leoflow_artifact.clock_dates import clock_date

            return clock_date(value["$runtime"])
        return value and dt.datetime.fromisoformat(value)

    def _schedule(self, schedule: Schedule) -> Any:
        args = self._value(dict(schedule.args))
        if schedule.kind in ("once", "continuous"):
            return f"@{schedule.kind}"
        if schedule.kind == "assets":
            return self._value(schedule.assets)
        if schedule.kind == "events":
            # Airflow can't store the SDK's class of this name.
            from airflow.timetables.events import EventsTimetable

            return EventsTimetable(**{"event_dates": [], **args})
        if schedule.time:
            assets = self._value(schedule.assets)
            return sdk.AssetOrTimeSchedule(timetable=self._time_part(schedule.time), assets=assets)
        if schedule.partitioned == "cron":
            zone = zone_named(schedule.timezone)
            return sdk.CronPartitionTimetable(schedule.expression, timezone=zone, **args)
        if schedule.partitioned == "assets":
            if "partition_mapper_config" in args:
                args["partition_mapper_config"] = dict(args["partition_mapper_config"])
            return sdk.PartitionedAssetTimetable(assets=self._value(schedule.assets), **args)
        if schedule.partitioned == "runtime":
            return sdk.PartitionedAtRuntime()
        return timetable(schedule)

    def _time_part(self, schedule: Schedule) -> Any:
        """Only a DAG turns a schedule such as `@once` into a timetable."""
        return sdk.DAG("timetable", schedule=self._schedule(schedule), max_active_runs=1).timetable

    def _finish_group(self, group: Group) -> None:
        """The tasks have their whole ids by now, so the group can get its own id and prefix."""
        made = self._groups[group.group_id]
        for name, value in {"prefix_group_id": True, **group.options}.items():
            setattr(made, name, self._value(value))
        if group.parent and self._model.groups_by_id[group.parent].options.get("prefix_group_id", True):
            object.__setattr__(made, "_group_id", group.group_id.removeprefix(f"{group.parent}."))
        made.upstream_task_ids.update(group.wired.get("upstream_tasks", ()))
        made.downstream_task_ids.update(group.wired.get("downstream_tasks", ()))
        for other in group.wired.get("upstream_groups", ()):
            made.upstream_group_ids.add(other)
            self._groups[other].downstream_group_ids.add(group.group_id)

    def _input(self, group: Group) -> Any:
        assert group.mapping is not None
        return self._expand_input(group.mapping)

    def _placeholder(self, task: Task, given: dict[str, Any]) -> Any:
        facts = self._deployed.plan["classes"][class_key(task)]
        key = repr((task.operator_class, task.decorator, task.subclass))
        if key not in self._classes:
            self._classes[key] = stand_in_class(task, facts, self._failure)
        kind = self._classes[key]
        encoded = {**task.args, **task.attributes}
        for name, value in {**encoded, **task.presets}.items():
            if name in CALLBACKS and value:
                given[name] = self._deployed.callback(task.task_id, name)
            elif name in BASE_ARGUMENTS and name not in SETUP_FLAGS:
                given[name] = self._value(value)
        given["params"] = self._params(task.params)
        if task.mapping:
            return self._mapped(task, kind, given)
        operator = kind(**given)
        # Past `__setattr__`, which would add edges of its own.
        held = vars(operator)
        held["mode"] = task.mode
        for field in kind.template_fields:
            argument, default = facts["fields"].get(field, (field, None))
            if field not in BASE_ARGUMENTS:
                held[field] = self._value(encoded.get(argument, default))
        if encoded.get("templates_exts"):
            held["template_ext"] = self._value(encoded["templates_exts"])
        if "python_callable" in encoded:
            held["python_callable"] = self._function(encoded["python_callable"])
        return operator

    def _mapped(self, task: Task, kind: Any, given: dict[str, Any]) -> Any:
        assert task.mapping is not None
        own = {name: self._value(value) for name, value in task.args.items() if name not in BASE_ARGUMENTS}
        if "python_callable" in own:
            own["python_callable"] = self._function(task.args["python_callable"])
        over = self._expand_input(task.mapping)
        strict = task.mapping.kind == "expand_kwargs" and task.mapping.strict
        if task.decorator:
            function = own.pop("python_callable")
            given.setdefault("multiple_outputs", False)
            decorated = task_decorator_factory(function, decorated_operator_class=kind, **given, **own)
            return decorated._expand(over, strict=strict).operator
        if task.mode == "reschedule":
            own["mode"] = task.mode
        partial = kind.partial(**given)
        partial.kwargs.update(own)
        return partial._expand(over, strict=strict)

    def _function(self, value: Json) -> Any:
        if tag_of(value) == "$function":
            return named_function(**value["$function"])
        if tag_of(value) == "$object" and value["$object"]["class"] == "functools.partial":
            return self._function(value["$object"]["state"]["function"])
        return named_function(__name__, str(self._value(value)))

    def _tagged(self, tag: str, held: Json) -> Any:
        """What only the source has is shown by its name or expression."""
        if tag == "$runtime":
            return held
        if tag == "$function":
            return named_function(**held)
        if tag == "$object":
            return self._object(held["class"], held["state"])
        if tag == "$enum" and not self._is_building_real:
            return held["member"]
        if tag == "$xcom" and held["task_id"] not in self.dag.task_dict:
            # It isn't upstream, so the argument isn't one that Airflow resolves.
            return held["task_id"]
        if tag == "$xcom_map":
            result = self._value(held["source"])
            for function in held["functions"]:
                result = result.map(self._function(function).__qualname__)
            return result
        return super()._tagged(tag, held)

    def _operator(self, task: Task, given: dict[str, Any]) -> Any:
        """A provider's enum is imported only with its operator."""
        self._is_building_real = True
        try:
            return super()._operator(task, given)
        finally:
            self._is_building_real = False

    def _object(self, path: str, state: Json) -> Any:
        if not path.startswith(_AIRFLOWS_DEFINITIONS):
            return path.rpartition(".")[2]
        arguments = self._value(state)
        if path.startswith(_KUBERNETES):
            # Here `args` is a container's own, and not the positional arguments.
            return pkgutil.resolve_name(path)(**arguments)
        if callable(function := arguments.get("callback_callable")):
            arguments["callback_callable"] = f"{function.__module__}.{function.__qualname__}"
        if path.endswith("FixedDatetimeDeadline"):
            arguments = {"args": [arguments["dt"]]}
        return pkgutil.resolve_name(path)(*arguments.pop("args", ()), **arguments)
