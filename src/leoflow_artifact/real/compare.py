"""The differences between an artifact and the DAG that real Airflow built."""

from __future__ import annotations

import datetime as dt
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from leoflow_artifact.airflow.argument_groups import TASK_FIELDS
from leoflow_artifact.model import Dag, Expansion, Param, Task
from leoflow_artifact.real.airflow2 import dag_attribute, paths_of, start_dates
from leoflow_artifact.real.compare_arguments import ABSENT, RealArguments
from leoflow_artifact.real.compare_schedule import compare_schedule, zone_name
from leoflow_artifact.real.values import Matcher, encode_real, is_a
from leoflow_artifact.values import Json, seconds_of, tag_of

_OPTIONS = (
    *("doc_md", "dagrun_timeout", "fail_fast", "max_consecutive_failed_dag_runs", "deadline", "owner_links"),
    *("on_success_callback", "on_failure_callback", "template_searchpath", "user_defined_macros"),
    *("user_defined_filters", "jinja_environment_kwargs", "render_template_as_native_obj"),
    "is_paused_upon_creation",
)


class Difference(NamedTuple):
    task_id: str | None
    field: str
    ours: Json
    theirs: Json


def describe(difference: Difference) -> str:
    task_id, field, ours, theirs = difference
    if field == "exists":
        return f"`{task_id}` is only in the {'artifact' if ours else 'source'}"
    owner = f" of `{task_id}`" if task_id else ""
    return (
        f"{field}{owner}: {json.dumps(ours)[:120]} in the artifact, {json.dumps(theirs)[:120]} in the source"
    )


def differences(dag: Dag, real: Any, root: str) -> list[Difference]:
    """`record_arguments` must have been called before the file was loaded."""
    comparison = _Comparison(root)
    comparison.dag(dag, real)
    return comparison.found


def _instant(value: dt.datetime | None) -> str | None:
    return value and dt.datetime.fromtimestamp(value.timestamp(), dt.UTC).isoformat()  # type: ignore[return-value]


class _Comparison:
    def __init__(self, root: str) -> None:
        self._matcher = Matcher(root)
        self.found: list[Difference] = []
        self._task_id: str | None = None

    def _expect(self, field: str, ours: Json, *acceptable: Json) -> None:
        is_text = field.rpartition(".")[2].startswith(("doc", "description", "tooltip"))
        same = self._matcher.same_text if is_text else self._matcher.same
        if not any(same(ours, theirs) for theirs in acceptable):
            self.found.append(Difference(self._task_id, field, ours, acceptable[0]))

    def dag(self, dag: Dag, real: Any) -> None:
        compare_schedule(self._expect, "schedule", dag.schedule, real.timetable)
        self._expect("start_date", dag.start_date, *map(_instant, start_dates(real)))
        self._expect("end_date", dag.end_date, _instant(real.end_date))
        if tag_of(dag.start_date) is None:
            self._expect("timezone", dag.timezone, zone_name(real.timezone))
        self._expect("catchup", dag.catchup, bool(real.catchup))
        for name in ("description", "max_active_runs", "max_active_tasks"):
            self._expect(name, getattr(dag, name), getattr(real, name))
        if isinstance(dag.tags, list) and all(isinstance(tag, str) for tag in dag.tags):
            self._expect("tags", sorted(dag.tags), sorted(real.tags))
        self._options(dag, real)
        self._params(dag.params, real.params)
        self._groups(dag, real)
        labels = [[*ends, info["label"]] for ends, info in sorted(_labels(real))]
        self._expect("labels", [[one.upstream, one.downstream, one.label] for one in dag.labels], labels)
        self._tasks(dag, real)

    def _options(self, dag: Dag, real: Any) -> None:
        for name in _OPTIONS:
            theirs = dag_attribute(real, name)
            if name not in dag.options and not theirs:
                continue
            spellings = [encode_real(theirs)]
            if name == "deadline" and theirs:
                spellings.append(encode_real(theirs[0]))
            if isinstance(theirs, tuple):
                spellings.append(encode_real(list(theirs)))
            self._expect(name, dag.options.get(name), *spellings)
        roles = dag.options.get("access_control")
        if isinstance(roles, dict) and tag_of(roles) is None:
            self._access_control(roles, real.access_control or {})
        display_name = dag.options.get("dag_display_name", dag.dag_id)
        self._expect("dag_display_name", display_name, real.dag_display_name)

    def _tasks(self, dag: Dag, real: Any) -> None:
        real_tasks = {task.task_id: task for task in real.tasks}
        for self._task_id in sorted(dag.tasks_by_id.keys() | real_tasks.keys()):
            if self._task_id in real_tasks and self._task_id in dag.tasks_by_id:
                self._task(dag, dag.tasks_by_id[self._task_id], real_tasks[self._task_id])
            else:
                self._expect("exists", self._task_id in dag.tasks_by_id, self._task_id in real_tasks)

    def _access_control(self, ours: dict[str, Json], theirs: dict[str, Any]) -> None:
        self._expect("access_control", list(ours), list(theirs))
        for role in ours.keys() & theirs.keys():
            permissions = ours[role]
            # Airflow files a plain list or set of actions under `DAGs`.
            if isinstance(permissions, list) and all(isinstance(one, str) for one in permissions):
                permissions = encode_real(set(permissions))
            if tag_of(permissions) == "$set":
                permissions = {"DAGs": permissions}
            self._expect(f"access_control.{role}", permissions, encode_real(theirs[role]))

    def _params(self, ours: Mapping[str, Param], real: Any) -> None:
        theirs = {name if isinstance(name, str) else str(name): one for name, one in real.items()}
        self._expect("params", sorted(ours), sorted(theirs))
        for name in ours.keys() & theirs.keys():
            param = theirs[name] if is_a(theirs[name], "Param") else None
            value = param.value if param else theirs[name]
            self._expect(
                f"params.{name}",
                list(ours[name].default),
                [] if is_a(value, "ArgNotSet") else [encode_real(value)],
            )
            self._expect(
                f"params.{name}.schema", ours[name].schema, encode_real(param and (param.schema or None))
            )
            self._expect(f"params.{name}.description", ours[name].description, param and param.description)

    def _groups(self, dag: Dag, real: Any) -> None:
        theirs = {key: group for key, group in real.task_group.get_task_group_dict().items() if key}
        self._expect("groups", sorted(dag.groups_by_id), sorted(theirs))
        for key in dag.groups_by_id.keys() & theirs.keys():
            ours, group = dag.groups_by_id[key], theirs[key]
            self._expect(f"groups.{key}.parent", ours.parent, group.parent_group.group_id)
            self._expect(f"groups.{key}.tooltip", ours.options.get("tooltip", ""), group.tooltip)
            self._mapping(f"groups.{key}.mapping", ours.mapping, getattr(group, "_expand_input", None))

    def _mapping(self, field: str, ours: Expansion | None, real: Any) -> None:
        if ours is None or real is None:
            self._expect(field, ours is not None, real is not None)
        elif ours.kind == "expand":
            self._expect(field, ours.over, {name: encode_real(value) for name, value in real.value.items()})
        else:
            self._expect(field, ours.over, encode_real(real.value))

    def _task(self, dag: Dag, task: Task, real: Any) -> None:
        mapped = is_a(real, "MappedOperator")
        kind = real.operator_class
        self._class(task, kind)
        timeout = real.execution_timeout
        if isinstance(timeout, dt.timedelta):
            timeout = seconds_of(timeout)
        fields = {
            "depends_on": sorted(map(str.__str__, real.upstream_task_ids)),
            "group": real.task_group.group_id if real.task_group else None,
            "trigger_rule": getattr(real.trigger_rule, "value", real.trigger_rule),
            "retries": real.retries or 0,
            "retry_delay_seconds": 300 if real.retry_delay is None else seconds_of(real.retry_delay),
            "execution_timeout_seconds": timeout,
            "pool": getattr(real.pool, "value", real.pool) or "default_pool",
            "pool_slots": real.pool_slots,
            "setup": bool(real.is_setup),
            "teardown": bool(real.is_teardown),
            "on_failure_fail_dagrun": bool(real.on_failure_fail_dagrun),
            "dag_result": getattr(real, "returns_dag_result", task.dag_result),
        }
        if not mapped:
            fields["mode"] = real.mode if is_a(real, "BaseSensorOperator") else None
        if (
            not mapped
            and getattr(real, "deferrable", None) is True
            and kind.__module__.startswith("airflow.providers")
        ):
            fields["defers"] = True
        for name, theirs in fields.items():
            # A value that the field can't hold is among the attributes, and is compared there.
            argument = name.removesuffix("_seconds")
            if argument in TASK_FIELDS and argument in task.attributes:
                continue
            ours = theirs if name in task.configured else getattr(task, name)
            self._expect(name, list(ours) if isinstance(ours, tuple) else ours, theirs)
        self._mapping("mapping", task.mapping, real._get_specified_expand_input() if mapped else None)
        self._params(
            {**dag.params, **task.params}, {**dict(real.dag.params.items()), **dict(real.params.items())}
        )
        self._arguments(task, real, mapped)

    def _class(self, task: Task, kind: type) -> None:
        if task.decorator:
            name = (
                "@asset"
                if kind.__name__ == "_AssetMainOperator"
                else getattr(kind, "custom_operator_name", None)
            )
            self._expect("decorator", f"@{task.decorator}", name)
        elif task.from_source:
            # A file's module has another name under Airflow, and a foreign class may be re-exported.
            self._expect("operator_class", str(task.operator_class).rpartition(".")[2], kind.__name__)
        else:
            self._expect("operator_class", task.operator_class, *paths_of(kind))

    def _arguments(self, task: Task, real: Any, mapped: bool) -> None:
        arguments = RealArguments(task, real, mapped)
        arguments.compare(self._expect)
        for name, ours in task.attributes.items():
            self._expect(f"attributes.{name}", ours, encode_real(getattr(real, name, None)))
        for name, theirs in arguments.left_out().items():
            self.found.append(Difference(task.task_id, f"args.{name}", ABSENT, theirs))
        if not task.from_source:
            rendered = task.args.keys() & set(real.template_fields)
            self._expect(
                "templated_fields", list(task.templated_fields), sorted(rendered | set(task.templated_fields))
            )


def _labels(real: Any) -> Iterator[tuple[tuple[str, str], Any]]:
    return (
        ((first, second), info) for first, edges in real.edge_info.items() for second, info in edges.items()
    )
