"""From one of the shim's DAGs to the model's."""

from __future__ import annotations

import datetime as dt
import json
from typing import Any

from leoflow_artifact.model import (
    DEFERRABLE,
    DYNAMIC_MAPPING,
    Dag,
    Expansion,
    Group,
    Label,
    Param,
    Schedule,
    Task,
)
from leoflow_artifact.values import Json, Unencodable, timezone_name, timezone_named
from leoflow_compiler.loading.capture.cluster_policies import warn_of_policies
from leoflow_compiler.loading.capture.definitions import deadlines_of, with_partitions
from leoflow_compiler.loading.capture.graph_checks import check_graph
from leoflow_compiler.loading.capture.includes import included_files
from leoflow_compiler.loading.capture.intent import early_wirings, moving_start_dates, unused_defaults
from leoflow_compiler.loading.capture.locator import Locator
from leoflow_compiler.loading.capture.plugin_macros import plugin_macros
from leoflow_compiler.loading.capture.project_paths import ProjectPaths
from leoflow_compiler.loading.capture.registrations import check_registrations
from leoflow_compiler.loading.capture.secrets import file_secrets
from leoflow_compiler.loading.capture.task import TaskCapture, capture_params, needs_source
from leoflow_compiler.loading.capture.templates import NOT_FOLDERS, TemplateFolders
from leoflow_compiler.loading.capture.values import ValueCapture
from leoflow_compiler.loading.outcome import BuiltDag, Job, TaskOrigin
from leoflow_shim.api.dag import DAG, OPTIONS
from leoflow_shim.api.group import DISPLAY_DEFAULTS, TaskGroup
from leoflow_shim.api.validation.storing import check_storing
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.value import RuntimeValue

# Every task's templates are rendered with these, so if one needs the source, every task does.
_RENDERING = (
    "user_defined_macros",
    "user_defined_filters",
    "jinja_environment_kwargs",
    "template_undefined",
    "template_searchpath",
)


def capture_dag(dag: DAG, job: Job, paths: ProjectPaths, locator: Locator) -> BuiltDag:
    check_graph(dag)
    check_storing(dag)
    check_registrations(dag, job)
    warn_of_policies(dag, job)
    place = dag._leo_place
    templates = TemplateFolders(job.file, dag.template_searchpath)
    if not templates.is_usable:
        message = f"{NOT_FOLDERS}, so Airflow loads the DAG but can't render its tasks' templates"
        help = "put the folder in a list"
        session.warn("invalid-argument", message, help, place, argument="template_searchpath")
    values = ValueCapture(paths, templates, file_secrets(locator))
    options = _changed(dag, OPTIONS, values)
    if options.get("dag_display_name") == dag.dag_id:
        del options["dag_display_name"]
    params = capture_params(dag.params, values, place)
    all_from_source = _all_need_source(options, params)
    groups = {key: _group(group, values) for key, group in sorted(dag.task_group_dict.items())}
    tasks, origins = _tasks(dag, groups, all_from_source, values, templates, locator)
    with session.pointing_at(place):
        schedule, timezone = _schedule(dag.timetable, values), _timezone(dag)
        template_files = included_files(tasks, templates, paths)
    model = Dag(
        dag_id=dag.dag_id,
        source=paths.relative(job.file),
        schedule=schedule,
        description=values.argument("description", vars(dag)["description"], place),
        tags=_tags(dag, values),
        start_date=_date(dag._leo_start, values),
        end_date=_date(dag._leo_end, values),
        timezone=timezone,
        catchup=bool(dag.catchup),
        max_active_runs=dag.max_active_runs,
        max_active_tasks=vars(dag)["max_active_tasks"],
        options=options,
        params=params,
        requires=_required_features(tasks, groups),
        import_roots=tuple(paths.relative(root) for root in job.import_roots),
        packages={name: paths.relative(folder) for name, folder in sorted(job.packages.items())},
        deadlines=deadlines_of(dag, values),
        groups=tuple(groups.values()),
        labels=_labels(dag, values),
        tasks=tuple(tasks),
    )
    group_spans = {key: locator.span(group._leo_place) for key, group in dag.task_group_dict.items()}
    return BuiltDag(
        model,
        locator.span(place),
        locator.arguments(place),
        origins,
        group_spans,
        early_wirings=tuple(early_wirings(dag, locator)),
        unused_defaults=unused_defaults(dag, locator),
        moving_start_dates=tuple(dict.fromkeys(moving_start_dates(dag, locator))),
        template_files=template_files,
        plugin_macros=plugin_macros(tasks, template_files.values(), job),
    )


def _tasks(
    dag: DAG,
    groups: dict[str, Group],
    all_from_source: bool,
    values: ValueCapture,
    templates: TemplateFolders,
    locator: Locator,
) -> tuple[list[Task], dict[str, TaskOrigin]]:
    mapped_from_source = {
        key for key, group in groups.items() if group.mapping and needs_source(group.mapping.over)
    }
    tasks, origins = [], {}
    for task_id, task in sorted(dag.task_dict.items()):
        with session.pointing_at(task._leo_place):
            capture = TaskCapture(task, values)
            in_such_group = any(
                group.group_id in mapped_from_source for group in task.iter_mapped_task_groups()
            )
            tasks.append(capture.model(dag.params, all_from_source or in_such_group))
            origins[task_id] = capture.origin(locator, templates.complete)
    return tasks, origins


def _changed(owner: Any, defaults: dict[str, Any], values: ValueCapture) -> dict[str, Json]:
    encoded = {
        name: values.argument(name, getattr(owner, name), owner._leo_place) for name in sorted(defaults)
    }
    return {name: value for name, value in encoded.items() if value not in (defaults[name], [], {})}


def _group(group: TaskGroup, values: ValueCapture) -> Group:
    mapping = None
    if expansion := group._leo_expansion:
        if expansion.kind == "expand":
            over = {
                name: values.argument(name, value, expansion.place) for name, value in expansion.over.items()
            }
        else:
            over = values.argument("expand_kwargs", expansion.over, expansion.place)
        mapping = Expansion(expansion.kind, over)
    parent = group.task_group.group_id if group.task_group else None
    ends = {
        "upstream_groups": group.upstream_group_ids,
        "upstream_tasks": group.upstream_task_ids,
        "downstream_tasks": group.downstream_task_ids,
    }
    wired = {name: sorted(filter(None, ids)) for name, ids in ends.items() if any(ids)}
    return Group(group.group_id, parent, mapping, _changed(group, DISPLAY_DEFAULTS, values), wired)


def _all_need_source(options: dict[str, Json], params: dict[str, Param]) -> bool:
    """Whether something that every task shares can be had only by importing the file."""
    if session.changed_process or "user_defined_macros" in options:
        return True
    shared: list[Json] = [options.get(name) for name in _RENDERING]
    for param in params.values():
        shared.append([*param.default, param.schema])
    return needs_source(shared)


def _required_features(tasks: list[Task], groups: dict[str, Group]) -> tuple[str, ...]:
    features = []
    if any(task.defers for task in tasks):
        features.append(DEFERRABLE)
    if any(task.mapping for task in tasks) or any(group.mapping for group in groups.values()):
        features.append(DYNAMIC_MAPPING)
    return tuple(features)


def _labels(dag: DAG, values: ValueCapture) -> tuple[Label, ...]:
    labels = []
    for upstream, downstream in sorted(dag.labels):
        text = values.argument("label", dag.labels[upstream, downstream], dag._leo_place)
        labels.append(Label(upstream, downstream, text))
    return tuple(labels)


def _tags(dag: DAG, values: ValueCapture) -> Json:
    """A set in Airflow, so their order means nothing."""
    tags = dag.tags
    if not isinstance(tags, RuntimeValue):
        tags = list(tags)
    encoded = values.argument("tags", tags, dag._leo_place)
    if not isinstance(encoded, list):
        return encoded
    return [json.loads(text) for text in sorted({json.dumps(tag, ensure_ascii=False) for tag in encoded})]


def _date(value: dt.datetime | RuntimeValue | None, values: ValueCapture) -> Json:
    return value.isoformat() if isinstance(value, dt.datetime) else values.encode(value)


def _zone_name(zone: Any) -> str:
    try:
        name = zone if isinstance(zone, str) else timezone_name(zone)
        timezone_named(name)
    except (Unencodable, KeyError, ValueError, AttributeError) as error:
        help = 'name it as the IANA database does, as in `pendulum.timezone("Europe/Lisbon")`'
        session.error("invalid-schedule", f"this DAG's time zone can't be used: {error}", help)
        return "UTC"
    return name


def _timezone(dag: DAG) -> str:
    """Unless a cron schedule needed it, the zone of an unknown start date isn't worth an assumption."""
    start = dag._start_as_given
    unknown = isinstance(start, RuntimeValue) and any(source.kind != "clock" for source in start._leo.sources)
    return "UTC" if unknown and dag.timetable.kind != "cron" else _zone_name(dag._leo_timezone)


def _schedule(timetable: Any, values: ValueCapture) -> Schedule:
    held, place = vars(timetable), session.here()
    if timetable.kind == "custom":
        text = values.without_secrets("schedule", values.runtime(timetable.given))
        return with_partitions(Schedule("custom", timetable=text), timetable.given, values)
    return Schedule(
        timetable.kind,
        expression=held.get("expression"),
        expressions=held.get("expressions", ()),
        timezone=_zone_name(held["timezone"]) if "timezone" in held else None,
        delta=values.argument("schedule", held.get("delta"), place),
        data_intervals=timetable.data_intervals,
        args={
            name: values.argument("schedule", value, place) for name, value in sorted(timetable.args.items())
        },
        assets=values.argument("schedule", held.get("asset_condition"), place),
        time=_schedule(held["timetable"], values) if "timetable" in held else None,
    )
