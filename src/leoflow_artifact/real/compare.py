"""The differences between an artifact and the DAG that real Airflow built."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from leoflow_artifact.model import Dag, Expansion, Param, Schedule, Task
from leoflow_artifact.real.recorder import Given, given_to
from leoflow_artifact.real.values import Matcher, encode_real, is_a
from leoflow_artifact.values import Json, decode, duration_seconds, seconds_of, tag_of, timezone_name

_PRESETS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_PRESETS |= {"@quarterly": "0 0 1 */3 *", "@yearly": "0 0 1 1 *"}
_TIMETABLES = {
    "NullTimetable": "none",
    "OnceTimetable": "once",
    "ContinuousTimetable": "continuous",
    "CronTriggerTimetable": "cron",
    "CronDataIntervalTimetable": "cron",
    "MultipleCronTriggerTimetable": "multi_cron",
    "DeltaTriggerTimetable": "delta",
    "DeltaDataIntervalTimetable": "delta",
    "EventsTimetable": "events",
    "AssetTriggeredTimetable": "assets",
    "AssetOrTimeSchedule": "assets_or_time",
}
_OPTIONS = (
    *("doc_md", "dagrun_timeout", "fail_fast", "max_consecutive_failed_dag_runs", "deadline", "owner_links"),
    *("on_success_callback", "on_failure_callback", "template_searchpath", "user_defined_macros"),
    *("user_defined_filters", "jinja_environment_kwargs", "render_template_as_native_obj"),
    "is_paused_upon_creation",
)
_LISTS = (
    "inlets",
    "outlets",
    *(f"on_{when}_callback" for when in ("execute", "failure", "success", "retry", "skipped")),
)
_NOT_ARGS = {
    "task_id",
    "dag",
    "task_group",
    "params",
    "default_args",
    "trigger_rule",
    "retries",
    "retry_delay",
}
_NOT_ARGS |= {
    "execution_timeout",
    "pool",
    "pool_slots",
    "mode",
    "is_setup",
    "is_teardown",
    "on_failure_fail_dagrun",
}
_ABSENT = {"$object": {"class": "nothing"}}


class Difference(NamedTuple):
    task_id: str | None
    field: str
    ours: Json
    theirs: Json


def differences(dag: Dag, real: Any, root: str) -> list[Difference]:
    """`record_arguments` must have been called before the file was loaded."""
    comparison = _Comparison(root)
    comparison.dag(dag, real)
    return comparison.found


def _instant(value: dt.datetime | None) -> str | None:
    return value and dt.datetime.fromtimestamp(value.timestamp(), dt.UTC).isoformat()  # type: ignore[return-value]


def _zone(zone: Any) -> str:
    return zone if isinstance(zone, str) else timezone_name(zone)


def _first(owner: Any, *names: str) -> Any:
    """The SDK's timetables and the scheduler's name the same things differently."""
    return next((getattr(owner, name) for name in names if hasattr(owner, name)), None)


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
        self._schedule("schedule", dag.schedule, real.timetable)
        self._expect("start_date", dag.start_date, _instant(real.start_date))
        self._expect("end_date", dag.end_date, _instant(real.end_date))
        if tag_of(dag.start_date) is None:
            self._expect("timezone", dag.timezone, _zone(real.timezone))
        self._expect("catchup", dag.catchup, bool(real.catchup))
        for name in ("description", "max_active_runs", "max_active_tasks"):
            self._expect(name, getattr(dag, name), getattr(real, name))
        if isinstance(dag.tags, list) and all(isinstance(tag, str) for tag in dag.tags):
            self._expect("tags", sorted(dag.tags), sorted(real.tags))
        for name in _OPTIONS:
            theirs = getattr(real, name, None)
            if name in dag.options or theirs:
                lone = [encode_real(theirs[0])] if name == "deadline" and theirs else []
                listed = [encode_real(list(theirs))] if isinstance(theirs, tuple) else []
                self._expect(name, dag.options.get(name), encode_real(theirs), *lone, *listed)
        self._expect(
            "dag_display_name", dag.options.get("dag_display_name", dag.dag_id), real.dag_display_name
        )
        self._params(dag.params, real.params)
        self._groups(dag, real)
        labels = [[*ends, info["label"]] for ends, info in sorted(_labels(real))]
        self._expect("labels", [[one.upstream, one.downstream, one.label] for one in dag.labels], labels)
        real_tasks = {task.task_id: task for task in real.tasks}
        for self._task_id in sorted(dag.tasks_by_id.keys() | real_tasks.keys()):
            if self._task_id in real_tasks and self._task_id in dag.tasks_by_id:
                self._task(dag, dag.tasks_by_id[self._task_id], real_tasks[self._task_id])
            else:
                self._expect("exists", self._task_id in dag.tasks_by_id, self._task_id in real_tasks)

    def _schedule(self, field: str, ours: Schedule, real: Any) -> None:
        kind = type(real)
        built_in = kind.__module__.startswith(("airflow.sdk.", "airflow.timetables."))
        theirs = _TIMETABLES.get(kind.__name__, "custom") if built_in else "custom"
        self._expect(f"{field}.kind", ours.kind, theirs)
        if ours.kind != theirs or theirs == "custom":
            return
        self._expect(f"{field}.data_intervals", ours.data_intervals, "DataInterval" in kind.__name__)
        parts = _first(real, "timetables", "_timetables") or [real]
        if ours.kind in ("cron", "multi_cron"):
            written = [_PRESETS.get(text, text) for text in ours.expressions or [ours.expression or ""]]
            self._expect(
                f"{field}.expression", written, [_first(part, "expression", "_expression") for part in parts]
            )
            self._expect(f"{field}.timezone", ours.timezone, _zone(_first(parts[0], "timezone", "_timezone")))
        if ours.kind == "delta":
            self._expect(f"{field}.delta", ours.delta, encode_real(_first(real, "delta", "_delta")))
        for name in ("interval", "run_immediately", "restrict_to_events"):
            self._expect(
                f"{field}.{name}",
                ours.args.get(name),
                encode_real(_first(parts[0], name, f"_{name}") or None),
            )
        if ours.kind == "events":
            self._expect(
                f"{field}.event_dates",
                ours.args.get("event_dates", []),
                encode_real(sorted(real.event_dates)),
            )
        if ours.assets:
            self._expect(f"{field}.assets", ours.assets, encode_real(real.asset_condition))
        if ours.time:
            self._schedule(f"{field}.time", ours.time, real.timetable)

    def _params(self, ours: Mapping[str, Param], real: Any) -> None:
        theirs = dict(real.items())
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
        fields = {
            "depends_on": sorted(map(str.__str__, real.upstream_task_ids)),
            "group": real.task_group.group_id if real.task_group else None,
            "trigger_rule": getattr(real.trigger_rule, "value", real.trigger_rule),
            "retries": real.retries or 0,
            "retry_delay_seconds": 300 if real.retry_delay is None else seconds_of(real.retry_delay),
            "execution_timeout_seconds": None if timeout is None else seconds_of(timeout),
            "pool": real.pool or "default_pool",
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
            self._expect("operator_class", task.operator_class, f"{kind.__module__}.{kind.__qualname__}")

    def _arguments(self, task: Task, real: Any, mapped: bool) -> None:
        defaults = {**real.dag.default_args, **(real.task_group.default_args if real.task_group else {})}
        given = given_to(real)
        held = dict(real.partial_kwargs if mapped else real._BaseOperator__init_kwargs)
        if mapped:
            held |= {
                name: getattr(real, name)
                for name in ("python_callable", "multiple_outputs")
                if task.decorator
            }
            held |= {name: getattr(real, name) for name in ("start_date", "end_date")}
        defaults |= given.arguments.get("default_args") or {}
        for name, ours in task.args.items():
            if name in _LISTS:
                listed = ours.get("$tuple", [ours]) if isinstance(ours, dict) else ours or []
                theirs = encode_real(list(_listed(getattr(real, name))))
                self._expect(f"args.{name}", ours if tag_of(ours) == "$runtime" else listed, theirs)
            elif name in ("start_date", "end_date") and mapped:
                continue
            else:
                found = [*_values_of(name, real, held, given.arguments, defaults)]
                if task.decorator and name == "op_args":
                    found = [list(value) for value in found]
                acceptable = [
                    *map(encode_real, found),
                    *[given.before[name] for _ in given.before.keys() & {name}],
                ]
                if duration_seconds(ours) is not None:
                    acceptable += [
                        ours for theirs in acceptable if duration_seconds(theirs) == duration_seconds(ours)
                    ]
                if name in ("start_date", "end_date") and tag_of(ours) != "$runtime":
                    acceptable += [ours for value in found if _same_instant(ours, value)]
                self._expect(f"args.{name}", ours, *acceptable or [_ABSENT])
        for name, ours in task.attributes.items():
            self._expect(f"attributes.{name}", ours, encode_real(getattr(real, name, None)))
        for name in sorted(_set_by_author(mapped, held, given) - task.args.keys()):
            self.found.append(Difference(task.task_id, f"args.{name}", _ABSENT, encode_real(held.get(name))))
        if not task.from_source:
            rendered = task.args.keys() & set(real.template_fields)
            self._expect(
                "templated_fields", list(task.templated_fields), sorted(rendered | set(task.templated_fields))
            )


def _labels(real: Any) -> Iterator[tuple[tuple[str, str], Any]]:
    return (
        ((first, second), info) for first, edges in real.edge_info.items() for second, info in edges.items()
    )


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value] if value else []


def _same_instant(ours: Json, value: Any) -> bool:
    return (
        isinstance(value, dt.datetime)
        and tag_of(ours) in ("$datetime", "$pendulum")
        and decode(ours) == value
    )


def _values_of(
    name: str, real: Any, held: dict[str, Any], given: dict[str, Any], defaults: dict[str, Any]
) -> Iterator[Any]:
    """Where an argument's value may be: a constructor can rework one that it took from `default_args`."""
    if name in held:
        yield held[name]
    if encode_real(given.get(name)) in (None, [], {}):
        if name in defaults:
            yield defaults[name]
        if hasattr(real, name):
            yield getattr(real, name)


def _set_by_author(mapped: bool, held: dict[str, Any], given: Given) -> set[str]:
    if mapped:
        from airflow.sdk.bases.operator import OPERATOR_DEFAULTS

        names = {name for name, value in held.items() if name not in OPERATOR_DEFAULTS} - {
            "start_date",
            "end_date",
        }
    else:
        names = given.arguments.keys() | (given.defaults.keys() & held.keys())
    # The decorators and `partial` pass these even when the author didn't.
    implied = {
        "op_args",
        "op_kwargs",
        "multiple_outputs",
        "max_retry_delay",
        "inlets",
        "queue",
        "executor",
        "definition_name",
    }
    return {
        name
        for name in names - _NOT_ARGS
        if name not in implied or (name != "definition_name" and held.get(name))
    }
