"""A DAG as dag.json holds it. Values are kept in their encoded form; see `values`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from leoflow_artifact.values import Json

TaskType = Literal["python", "bash", "http_api", "empty", "airflow_operator", "airflow_sensor"]
ScheduleKind = Literal[
    "none",
    "once",
    "continuous",
    "cron",
    "multi_cron",
    "delta",
    "events",
    "assets",
    "assets_or_time",
    "custom",
]
DependencyKind = Literal["trigger", "sensor", "asset", "asset-alias", "asset-name-ref", "asset-uri-ref"]

DEFERRABLE = "deferrable"
DYNAMIC_MAPPING = "dynamic-mapping"
FEATURES = (DEFERRABLE, DYNAMIC_MAPPING)


@dataclass(frozen=True)
class Schedule:
    kind: ScheduleKind
    expression: str | None = None
    expressions: tuple[str, ...] = ()
    timezone: str | None = None
    delta: Json = None
    # A run covers the period that ends when it starts, as in Airflow 2.
    data_intervals: bool = False
    # The timetable's other arguments, such as `interval` and `run_immediately`.
    args: Mapping[str, Json] = field(default_factory=dict)
    assets: Json = None
    time: Schedule | None = None
    # For "custom": what the author gave, for reviewers. The runner takes the timetable from source.
    timetable: Json = None
    # For "custom": which of Airflow's partition timetables it is. The fields above then describe it.
    partitioned: Literal["cron", "assets", "runtime"] | None = None


@dataclass(frozen=True)
class Param:
    # Empty when there is no default, which differs from a default of null.
    default: tuple[()] | tuple[Json] = ()
    description: Json = None
    schema: Json = None


@dataclass(frozen=True)
class Expansion:
    """What a task or group is mapped over: a dict of arguments for `expand`, else a list or an XCom."""

    kind: Literal["expand", "expand_kwargs"]
    over: Json
    strict: bool = True


@dataclass(frozen=True)
class Group:
    group_id: str
    parent: str | None = None
    mapping: Expansion | None = None
    options: Mapping[str, Json] = field(default_factory=dict)
    # What the group as a whole was wired to: `upstream_groups`, `upstream_tasks` and `downstream_tasks`.
    wired: Mapping[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Label:
    """An end is a task id, or a group's id plus `.upstream_join_id` or `.downstream_join_id`."""

    upstream: str
    downstream: str
    label: Json


@dataclass(frozen=True)
class DagDependency:
    """Another DAG or an asset, which lies upstream or downstream of this DAG."""

    kind: DependencyKind
    direction: Literal["upstream", "downstream"]
    # The other DAG's id, or the asset's name.
    name: Json = None
    uri: Json = None
    # None for an asset of the schedule.
    task_id: str | None = None


@dataclass(frozen=True)
class Deadline:
    """The callback is run if a run hasn't ended by `interval` after the time that `reference` gives."""

    reference: Json
    interval: Json
    callback: Json
    name: Json = None


@dataclass(frozen=True)
class Task:
    """One task of an artifact. Its arguments are encoded as JSON, so it holds no object of the DAG file."""

    task_id: str
    type: TaskType
    operator_class: str | None = None
    decorator: str | None = None
    provider: str | None = None
    mode: Literal["poke", "reschedule"] | None = None
    group: str | None = None
    from_source: bool = False
    depends_on: tuple[str, ...] = ()
    trigger_rule: str = "all_success"
    retries: int = 0
    retry_delay_seconds: float = 300
    execution_timeout_seconds: float | None = None
    pool: str = "default_pool"
    pool_slots: int = 1
    # Those of the fields above that leoflow.yaml set, so that the source may say otherwise.
    configured: tuple[str, ...] = ()
    setup: bool = False
    teardown: bool = False
    on_failure_fail_dagrun: bool = False
    dag_result: bool = False
    defers: bool = False
    skips: Literal["branch", "skip"] | None = None
    mapping: Expansion | None = None
    args: Mapping[str, Json] = field(default_factory=dict)
    # Set on the operator after it was built, and not one of its arguments.
    attributes: Mapping[str, Json] = field(default_factory=dict)
    # Arguments of BaseOperator that the class's constructor chose, where `args` doesn't have that value.
    presets: Mapping[str, Json] = field(default_factory=dict)
    # For a class of the project's own: the nearest `base` of Airflow's, and the `attributes` that it sets.
    subclass: Mapping[str, Json] = field(default_factory=dict)
    # The task's own; those of the DAG apply too.
    params: Mapping[str, Param] = field(default_factory=dict)
    templated_fields: tuple[str, ...] = ()
    xcom_input: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Of the project's code, values and files that it reaches. None if it reaches none.
    fingerprint: str | None = None

    @property
    def owner(self) -> Json:
        """None where Airflow's default owner would apply."""
        return self.args.get("owner")

    def arguments(self) -> Iterator[tuple[str, Json]]:
        """Every value that the author gave, by name, those to expand over included."""
        yield from self.args.items()
        yield from self.attributes.items()
        if self.mapping and self.mapping.kind == "expand":
            yield from self.mapping.over.items()
        elif self.mapping:
            yield "expand_kwargs", self.mapping.over


@dataclass(frozen=True)
class Dag:
    """The content of one dag.json: what the compiler writes and the runner reads."""

    dag_id: str
    source: str
    schedule: Schedule
    description: Json = None
    tags: Json = field(default_factory=list)
    # ISO 8601 in UTC, or a run-time value.
    start_date: Json = None
    end_date: Json = None
    timezone: str = "UTC"
    catchup: bool = False
    max_active_runs: int = 16
    max_active_tasks: int = 16
    # The DAG's other arguments, as the author set them.
    options: Mapping[str, Json] = field(default_factory=dict)
    params: Mapping[str, Param] = field(default_factory=dict)
    image: str | None = None
    dag_version: str | None = None
    # The names of the packages that it uses.
    dependencies: tuple[str, ...] = ()
    # The format of the file that it was read from, if that is an older one. It then has no fingerprints.
    migrated_from: str | None = None
    # The requirements with a version, an extra, a marker or a URL that such a file held.
    pinned_requirements: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    # By kind, then name: see "Assumes" in docs/dag-json.md.
    assumes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # How to import the source, for tasks that need it.
    import_roots: tuple[str, ...] = ()
    packages: Mapping[str, str] = field(default_factory=dict)
    deadlines: tuple[Deadline, ...] = ()
    dag_dependencies: tuple[DagDependency, ...] = ()
    # By argument, such as `on_failure_callback`: as a task's fingerprint.
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    groups: tuple[Group, ...] = ()
    labels: tuple[Label, ...] = ()
    tasks: tuple[Task, ...] = ()

    @cached_property
    def tasks_by_id(self) -> Mapping[str, Task]:
        return {task.task_id: task for task in self.tasks}

    @cached_property
    def groups_by_id(self) -> Mapping[str, Group]:
        return {group.group_id: group for group in self.groups}

    @cached_property
    def downstream(self) -> Mapping[str, list[str]]:
        children: dict[str, list[str]] = {task.task_id: [] for task in self.tasks}
        for task in self.tasks:
            for parent in task.depends_on:
                children[parent].append(task.task_id)
        return children

    def without_fingerprints(self) -> Dag:
        tasks = tuple(replace(task, fingerprint=None) for task in self.tasks)
        return replace(self, fingerprints={}, tasks=tasks)

    def without_details_for_airflow(self) -> Dag:
        """Only a bundle uses these, and format 2.0 lacks them."""
        tasks = tuple(replace(task, presets={}, subclass={}) for task in self.tasks)
        groups = tuple(replace(group, wired={}) for group in self.groups)
        return replace(self, groups=groups, tasks=tasks)

    def groups_of(self, task: Task) -> Iterator[Group]:
        """The groups that hold the task, innermost first."""
        group_id = task.group
        while group_id is not None:
            group = self.groups_by_id[group_id]
            yield group
            group_id = group.parent
