"""A real Airflow DAG from the artifact alone. A task that needs the source is only a placeholder here."""

from __future__ import annotations

import datetime as dt
import graphlib
import os
import pkgutil
from collections.abc import Container, Mapping
from typing import Any

from airflow import sdk
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk.definitions._internal import expandinput
from airflow.sdk.definitions.param import DagParam
from airflow.sdk.definitions.taskgroup import MappedTaskGroup

from leoflow_artifact.model import Dag, Expansion, Group, Param, Task
from leoflow_artifact.rebuild.schedules import timetable, zone_named
from leoflow_artifact.values import Json, decode, is_known, payloads, resolve_path

_RENDERING_OPTIONS = ("render_template_as_native_obj", "jinja_environment_kwargs", "template_searchpath")


class Unbuildable(Exception):
    """Airflow refused a task as the artifact describes it."""


def _without(arguments: dict[str, object], names: Container[str]) -> dict[str, object]:
    return {name: value for name, value in arguments.items() if name not in names}


def apply_fields(operator: Any, task: Task) -> None:
    """The artifact has the last word, since leoflow.yaml may have set these."""
    timeout = task.execution_timeout_seconds
    operator.retries = task.retries
    operator.retry_delay = dt.timedelta(seconds=task.retry_delay_seconds)
    if timeout is None:
        operator.execution_timeout = None
    else:
        operator.execution_timeout = dt.timedelta(seconds=timeout)


class Rebuilder:
    """Builds what running a task needs. A bundle's loader extends it to all that a scheduler needs."""

    def __init__(self, dag: Dag, root: str) -> None:
        self._model, self._root = dag, root
        self._groups: dict[str, Any] = {}
        self.dag = self._new_dag()
        self.dag.fileloc = os.path.join(root, dag.source)
        self.dag.timezone = zone_named(dag.timezone)

    def _new_dag(self) -> Any:
        dag = self._model
        options = {}
        for key in _RENDERING_OPTIONS:
            if key in dag.options and is_known(dag.options[key]):
                options[key] = self._value(dag.options[key])
        for name in ("start_date", "end_date"):
            date = getattr(dag, name)
            if isinstance(date, str):
                options[name] = dt.datetime.fromisoformat(date)
        if isinstance(dag.description, str):
            options["description"] = dag.description
        tags = []
        if isinstance(dag.tags, list):
            tags = [tag for tag in dag.tags if isinstance(tag, str)]
        made = sdk.DAG(
            dag.dag_id,
            tags=tags,
            params=self._params(dag.params),
            max_active_runs=dag.max_active_runs,
            max_active_tasks=dag.max_active_tasks,
            **options,
        )
        made.timetable = timetable(dag.schedule) or made.timetable
        return made

    def build(self, wanted: Container[str]) -> Any:
        """Only the wanted tasks are real, so that the others' providers needn't be there."""
        order = graphlib.TopologicalSorter({task.task_id: task.depends_on for task in self._model.tasks})
        for task_id in order.static_order():
            task = self._model.tasks_by_id[task_id]
            try:
                self._add(task, real=task_id in wanted and not task.from_source)
            except Exception as error:
                raise Unbuildable(
                    f"Airflow can't build the task `{task_id}`: {type(error).__name__}: {error}"
                ) from error
        return self.dag

    def _add(self, task: Task, *, real: bool) -> None:
        given = {"task_id": task.task_id, "dag": self.dag, "task_group": self._group(task.group)}
        given |= {"trigger_rule": task.trigger_rule, "pool": task.pool, "pool_slots": task.pool_slots}
        operator = self._operator(task, given) if real else self._placeholder(task, given)
        apply_fields(operator, task)
        operator.is_setup, operator.is_teardown = task.setup, task.teardown
        for parent in task.depends_on:
            operator.upstream_task_ids.add(parent)
            self.dag.task_dict[parent].downstream_task_ids.add(task.task_id)

    def _operator(self, task: Task, given: dict[str, Any]) -> Any:
        given["params"] = self._params(task.params)
        if task.mode:
            given["mode"] = task.mode
        for name, value in task.args.items():
            given[name] = self._value(value)
        operator = self._construct(pkgutil.resolve_name(task.operator_class or ""), given, task.mapping)
        for name, value in task.attributes.items():
            setattr(operator, name, self._value(value))
        return operator

    def _placeholder(self, task: Task, given: dict[str, Any]) -> Any:
        given["multiple_outputs"] = task.args.get("multiple_outputs") is True
        if task.mapping is None:
            return EmptyOperator(**given)
        return EmptyOperator.partial(**given).expand_kwargs(self._results_in(task.mapping))

    def _construct(self, kind: Any, given: dict[str, Any], mapping: Expansion | None) -> Any:
        if mapping is None:
            try:
                return kind(**given)
            except TypeError as error:
                # The class sets one of these itself, and so doesn't take it.
                for name in ("mode", "trigger_rule", "pool", "pool_slots"):
                    if name in given and f"'{name}'" in str(error) and "multiple values" in str(error):
                        return self._construct(kind, _without(given, [name]), None)
                raise
        if mapping.kind == "expand":
            over = {name: self._value(value) for name, value in mapping.over.items()}
            return kind.partial(**_without(given, over)).expand(**over)
        return kind.partial(**given).expand_kwargs(self._value(mapping.over), strict=mapping.strict)

    def _results_in(self, mapping: Expansion) -> list[Any]:
        """A placeholder is mapped over the same results, since their producers check what they push."""
        return [self._value({"$xcom": xcom}) for xcom in payloads(mapping.over, "$xcom")]

    def _group(self, group_id: str | None) -> Any:
        """Each takes its whole id and adds no prefix, since the tasks' ids have theirs already."""
        if group_id is None:
            return self.dag.task_group
        if group_id not in self._groups:
            group = self._model.groups_by_id[group_id]
            given = {"group_id": "unnamed", "prefix_group_id": False, "dag": self.dag, "parent_group": None}
            if group.mapping:
                made = MappedTaskGroup(**given, expand_input=self._input(group))
            else:
                made = sdk.TaskGroup(**given)
            del self.dag.task_group.children["unnamed"]
            # Past the check for dots, which only a prefix may bring.
            object.__setattr__(made, "_group_id", group_id)
            made.parent_group = parent = self._group(group.parent)
            parent.children[group_id] = self._groups[group_id] = made
        return self._groups[group_id]

    def _input(self, group: Group) -> Any:
        mapping = group.mapping
        assert mapping is not None
        if not is_known(mapping.over):
            return expandinput.ListOfDictsExpandInput(self._results_in(mapping))
        return self._expand_input(mapping)

    def _expand_input(self, mapping: Expansion) -> Any:
        if mapping.kind == "expand":
            return expandinput.DictOfListsExpandInput(
                {name: self._value(value) for name, value in mapping.over.items()}
            )
        return expandinput.ListOfDictsExpandInput(self._value(mapping.over))

    def _params(self, params: Mapping[str, Param]) -> dict[str, object]:
        made = {}
        for name, param in params.items():
            if not is_known([*param.default, param.schema]):
                continue
            default = [self._value(value) for value in param.default]
            schema = self._value(param.schema) or {}
            made[name] = sdk.Param(*default, description=param.description, schema=schema)
        return made

    def _value(self, value: Json) -> Any:
        return decode(value, self._tagged)

    def _tagged(self, tag: str, held: Json) -> Any:
        if tag == "$path":
            return resolve_path(self._root, held)
        if tag == "$file":
            return held["text"]
        if tag == "$xcom":
            return self.dag.task_dict[held["task_id"]].output[held["key"]]
        if tag == "$param":
            return DagParam(self.dag, held)
        if tag == "$enum":
            return pkgutil.resolve_name(held["class"])[held["member"]]
        if tag == "$mapped_arg":
            return expandinput.MappedArgument(
                input=self._group(held["group_id"])._expand_input, key=held["key"]
            )
        parts = self._value(held)
        if tag == "$xcom_zip":
            first, *others = parts.pop("sources")
            return first.zip(*others, **parts)
        if tag == "$xcom_concat":
            return parts[0].concat(*parts[1:])
        if tag == "$asset_all":
            return sdk.AssetAll(*parts)
        if tag == "$asset_any":
            return sdk.AssetAny(*parts)
        if tag == "$literal":
            return sdk.literal(parts)
        makers = {"$asset": sdk.Asset, "$asset_alias": sdk.AssetAlias, "$asset_ref": sdk.Asset.ref}
        return makers[tag](**parts)
