"""What plain and mapped tasks share: their place in the graph, and the record of what the author gave."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from leoflow_shim.api import legacy
from leoflow_shim.api.keeping import Snapshot
from leoflow_shim.api.params import ParamsDict
from leoflow_shim.api.setup_teardown import setup_teardown_scope
from leoflow_shim.api.wiring import Node, Wirable, as_list
from leoflow_shim.api.xcom import ExpandCall, PlainXComArg, doubtful_references_in, references_in
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.concrete import opened

if TYPE_CHECKING:
    from leoflow_shim.api.dag import DAG
    from leoflow_shim.api.group import TaskGroup
    from leoflow_shim.api.label import EdgeModifier


class TriggerRule(enum.StrEnum):
    ALL_SUCCESS = enum.auto()
    ALL_FAILED = enum.auto()
    ALL_DONE = enum.auto()
    ALL_DONE_MIN_ONE_SUCCESS = enum.auto()
    ALL_DONE_SETUP_SUCCESS = enum.auto()
    ALL_SKIPPED = enum.auto()
    ONE_SUCCESS = enum.auto()
    ONE_FAILED = enum.auto()
    ONE_DONE = enum.auto()
    NONE_FAILED = enum.auto()
    NONE_SKIPPED = enum.auto()
    NONE_FAILED_MIN_ONE_SUCCESS = enum.auto()
    ALWAYS = enum.auto()


@dataclass
class Record:
    # The author's arguments, with those that `default_args` supplied and those assigned later.
    given: dict[str, Any]
    # What reached the constructor of the provider's class, if the author's class derives from one.
    passed: dict[str, Any] = field(default_factory=dict)
    # Arguments that the catalog doesn't know of.
    unknown: dict[str, Any] = field(default_factory=dict)
    from_defaults: set[str] = field(default_factory=set)
    # The arguments as they were when the constructor returned, unless it is known what it keeps of them.
    snapshots: dict[str, Snapshot] = field(default_factory=dict)
    # Attributes assigned later that aren't arguments.
    assigned: dict[str, Any] = field(default_factory=dict)
    # Values of the task's fields that Airflow stores but can't use.
    unusable: dict[str, Any] = field(default_factory=dict)
    assigned_at: dict[str, Place] = field(default_factory=dict)
    # The `@task` variant, and where the decorator stands.
    decorator: str | None = None
    decorated_at: Place | None = None
    expansion: ExpandCall | None = None
    # Tasks whose results may be in its arguments, having gone into code that wasn't run.
    maybe_upstream: list[Any] = field(default_factory=list)
    # Something was done to the task that only its source can do again.
    needs_source: bool = False
    # Its params were replaced by a dict, whose schemas Airflow doesn't look into.
    has_plain_params: bool = False
    built: bool = False


def merged_defaults(
    dag: DAG | None, group: TaskGroup | None, params: Any, default_args: Any
) -> tuple[dict[str, Any], ParamsDict]:
    """The task's `default_args` win over its group's, and those over the DAG's; params likewise."""
    if dag and group and group._leo_defaults_are_none:
        message = "Airflow can't build a task in a group whose `default_args` is None"
        session.fail(
            TypeError, "invalid-argument", message, "give `{}`", group._leo_place, argument="default_args"
        )
    defaults = {**dag.default_args, **(group.default_args if group else {})} if dag else {}
    own = opened(default_args, "`default_args`") or {}
    if not isinstance(own, Mapping):
        session.fail(
            TypeError,
            "invalid-argument",
            "`default_args` must be a dict",
            "use `{}`",
            argument="default_args",
        )
    merged = dag.params.for_task() if dag else ParamsDict()
    for layer in (params, own.get("params")):
        if layer is not None:
            merged.declared |= ParamsDict(layer).declared
    return legacy.defaults_in_force({**defaults, **own}), merged


class AbstractOperator(Node):
    """What plain and mapped tasks share: an id, edges, and at most one DAG."""

    task_id: str
    trigger_rule: Any
    template_fields: Any = ()
    template_ext: Any = ()
    is_setup = False
    is_teardown = False
    on_failure_fail_dagrun = False
    returns_dag_result = False
    _leo: Record

    @property
    def node_id(self) -> str:
        return self.task_id

    @property
    def dag(self) -> DAG:
        if self._dag is None:
            raise RuntimeError(f"the task {self.task_id} is not in a DAG yet")
        return self._dag

    @dag.setter
    def dag(self, dag: DAG | None) -> None:
        if dag is not None and dag is not self._dag:
            dag.add_task(self)

    @property
    def roots(self) -> list[Any]:
        return [self]

    @property
    def leaves(self) -> list[Any]:
        return [self]

    @property
    def output(self) -> PlainXComArg:
        return PlainXComArg(self)

    def _leo_text(self) -> str:
        return f"dag.get_task({self.task_id!r})"

    def _connect(self, other: Any, upstream: bool, label: EdgeModifier | None) -> None:
        tasks: list[Any] = []
        for item in as_list(other):
            item._met(self, not upstream, label)
            tasks.extend(item.leaves if upstream else item.roots)
        dag = self._common_dag(tasks)
        place = session.here()
        for task in (self, *tasks):
            if task._dag is None:
                task.dag = dag
        for task in tasks:
            first, second = (task, self) if upstream else (self, task)
            first.downstream_task_ids.add(second.task_id)
            second.upstream_task_ids.add(first.task_id)
            dag._leo_edges.setdefault((first.task_id, second.task_id), place)
            if label:
                dag.labels[first.task_id, second.task_id] = label.label

    def _common_dag(self, tasks: list[Any]) -> DAG:
        if not all(isinstance(task, AbstractOperator) for task in tasks):
            message = "Airflow can't put this label between these tasks and groups"
            session.fail(TypeError, "invalid-wiring", message, "write it as `first >> Label(...) >> second`")
        dags = {id(task._dag): task._dag for task in (self, *tasks) if task._dag}
        if len(dags) > 1:
            names = " and ".join(f"`{dag.dag_id}`" for dag in dags.values())
            help = "wait for another DAG with ExternalTaskSensor or an asset"
            session.fail(RuntimeError, "invalid-wiring", f"an edge can't join the DAGs {names}", help)
        if not dags:
            help = "create the tasks in a `with DAG(...)` block, or give them `dag=`"
            session.fail(ValueError, "invalid-wiring", f"`{self.task_id}` is wired but is in no DAG", help)
        return next(iter(dags.values()))

    def _follow_results_in(self, value: object) -> None:
        if value is None or type(value) is str:
            return
        for reference in references_in(value):
            self.set_upstream(reference.operator)
        self._leo.maybe_upstream += [reference.operator for reference in doubtful_references_in(value)]

    def _assume_templated(self, argument: str, value: object) -> None:
        self._follow_results_in(value)
        if any(True for _ in references_in(value)):
            session.warn(
                "assumed-edge",
                f"the catalog doesn't know `{argument}`, so it is assumed to be templated and make an edge",
                "put the class's package in the project's catalog with `leoflow catalog build`",
                argument=argument,
            )

    def as_setup(self) -> Any:
        self.is_setup = True
        return self

    def as_teardown(self, *, setups: Any = None, on_failure_fail_dagrun: Any = None) -> Any:
        self.is_teardown = True
        self.trigger_rule = TriggerRule.ALL_DONE_SETUP_SUCCESS
        if on_failure_fail_dagrun is not None:
            self.on_failure_fail_dagrun = bool(on_failure_fail_dagrun)
        partners: Any = [setups] if isinstance(setups, Wirable) else setups or ()
        for setup in partners:
            setup.is_setup = True
            setup >> self
        return self

    def __enter__(self) -> Any:
        return setup_teardown_scope.enter([self])

    def __exit__(self, *raised: object) -> None:
        setup_teardown_scope.exit()
