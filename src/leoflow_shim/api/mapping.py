"""Dynamic mapping of operators: `partial`, `expand` and `expand_kwargs`."""

from __future__ import annotations

from typing import Any

from leoflow_artifact.airflow.argument_groups import (
    CALLBACKS,
    DOCS,
    LISTS,
    PLACEMENT,
    TASK_FIELDS,
)
from leoflow_artifact.airflow.settings import SENSOR_TIMEOUT, TASK_SETTINGS
from leoflow_shim.api import airflow2_checks, unchecked_fields
from leoflow_shim.api import base_arguments as base
from leoflow_shim.api.catalog_operator import pinned_deferral
from leoflow_shim.api.context import scope
from leoflow_shim.api.keeping import kept
from leoflow_shim.api.names import other_version
from leoflow_shim.api.operator import (
    BaseOperator,
    BaseSensorOperator,
    modernised,
    refuse_new_id,
    refuse_unknown,
)
from leoflow_shim.api.params import ParamsDict
from leoflow_shim.api.settings import pinned_defaults
from leoflow_shim.api.task import AbstractOperator, Record, merged_defaults
from leoflow_shim.api.wiring import check_id
from leoflow_shim.api.xcom import ExpandCall
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.concrete import need, plain_text

# A mapped task has these too, but they can't be assigned.
_READ_ONLY = frozenset(
    {*DOCS, "email", "email_on_retry", "email_on_failure"}
    | {
        "executor",
        "executor_config",
        "resources",
        "run_as_user",
        "task_display_name",
        "allow_nested_operators",
    }
)
# Airflow's `partial` fills these in by itself, so they can't be expanded over.
_FILLED_IN = (
    *LISTS,
    *("allow_nested_operators", "depends_on_past", "email_on_failure", "email_on_retry"),
    *("dag", "executor_config", "ignore_first_depends_on_past", "map_index_template", "owner"),
    *("priority_weight", "queue", "retry_exponential_backoff", "retry_policy", "task_group"),
    *("wait_for_downstream", "wait_for_past_depends_before_skipping", "weight_rule", "max_retry_delay"),
)
# A mapped `@task` has no configured default for these; only its instances get one.
_SET_ON_INSTANCES = ("execution_timeout", "email_on_failure", "email_on_retry")


def _check_names(kind: type[BaseOperator], names: Any) -> None:
    if not kind._leo_uncatalogued:
        accepted = kind._leo_accepted()
        for name in names:
            if name not in accepted and name not in PLACEMENT:
                refuse_unknown(kind, name)


def _may_be_templated(kind: type[BaseOperator], name: str) -> bool:
    if kind._leo_uncatalogued:
        return name not in base.BASE_DEFAULTS
    return other_version(kind._leo_path) is not None and name not in kind._leo_accepted()


def _pinned_defaults(kind: type[BaseOperator], given: set[str]) -> dict[str, Any]:
    settings, facts = dict(TASK_SETTINGS), kind._leo_facts
    if issubclass(kind, BaseSensorOperator):
        settings["timeout"] = SENSOR_TIMEOUT
    if facts is None:
        return pinned_defaults(settings, given)
    decided = {*given, *facts.presets, *facts.forced, *facts.parameters}
    return pinned_defaults(settings, decided) | pinned_deferral(facts, given)


class OperatorPartial:
    """The DAG, the group and the defaults are those in force at `partial`, not at `expand`."""

    def __init__(self, kind: type[BaseOperator], kwargs: dict[str, Any], *, decorated: bool = False) -> None:
        if "task_id" not in kwargs:
            session.fail(
                TypeError, "missing-argument", "a task needs an id", "add `task_id=...` to `partial`"
            )
        if session.airflow2_rules and not decorated and "task_concurrency" in kwargs:
            refuse_unknown(kind, "task_concurrency")
        kwargs = modernised(kind, kwargs)
        if not decorated:
            _check_names(kind, kwargs)
        airflow2_checks.refuse_new_arguments("BaseOperator", kwargs)
        self.kind = kind
        self.place = session.here()
        self.dag = kwargs.get("dag") or scope.dag
        self.group = kwargs.get("task_group") or (scope.group(self.dag) if self.dag else None)
        task_id = need(kwargs["task_id"], "a task's id")
        self.task_id = plain_text(self.group.child_id(task_id) if self.group else task_id)
        defaults, self.params = merged_defaults(
            self.dag, self.group, kwargs.get("params"), kwargs.get("default_args")
        )
        self.given = {name: value for name, value in kwargs.items() if name not in PLACEMENT}
        self.inherited = {name: value for name, value in defaults.items() if name in base.BASE_DEFAULTS}
        # The class's own arguments take their defaults only when an instance is built.
        later, _ = merged_defaults(self.dag, self.group, None, None)
        own = kind._leo_accepted() - base.BASE_DEFAULTS.keys() - set(PLACEMENT)
        if decorated:
            # So does this one for a `@task`, and by then the task's own `default_args` are gone.
            self.inherited.pop("do_xcom_push", None)
            self.inherited |= {name: later[name] for name in later.keys() & {"do_xcom_push"}}
        self.inherited_later = {name: value for name, value in later.items() if name in own}
        # Airflow copies these now, and holds on to every other argument until an instance is built.
        copied = ("resources",) if decorated else CALLBACKS
        for arguments in (self.given, self.inherited):
            for name in arguments.keys() & copied:
                arguments[name] = kept(arguments[name], "copy")

    def expand(self, **mapped: Any) -> MappedOperator:
        _check_names(self.kind, mapped)
        # These already have a value in Airflow's partial, so they can't be expanded over either.
        fixed = {
            **dict.fromkeys((*TASK_FIELDS, *_FILLED_IN)),
            "task_id": None,
            **self.inherited,
            **self.given,
        }
        del fixed["pool"]
        return MappedOperator(self, ExpandCall.of_arguments(mapped, fixed | self.given))

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> MappedOperator:
        return MappedOperator(self, ExpandCall.of_dicts(kwargs, strict))


def _mapped_record(partial: OperatorPartial, expansion: ExpandCall, decorated: bool) -> Record:
    """The arguments that all instances share: those given, then `default_args`, then pinned settings."""
    expanded = {}
    if expansion.kind == "expand" and not decorated:
        expanded = expansion.over
    inherited = dict(partial.inherited)
    for name, value in partial.inherited_later.items():
        if name not in expanded:
            inherited[name] = value
    record = Record(inherited | partial.given, expansion=expansion)
    record.from_defaults = inherited.keys() - partial.given.keys()
    # Among the fixed arguments, a default would clash with a key of the dicts instead of yielding to it.
    record.needs_source = expansion.kind == "expand_kwargs" and bool(partial.inherited_later)
    for name, value in _pinned_defaults(partial.kind, {*record.given, *expanded}).items():
        if not (decorated and name in _SET_ON_INSTANCES):
            record.given[name] = value
    return record


def _check_delay(name: str, value: Any) -> None:
    """For a mapped `@task`, Airflow converts None as if it were a number of seconds."""
    if value is None and (
        name == "retry_delay" or (name == "max_retry_delay" and session.airflow_version != 2)
    ):
        base.reject(name, f"a mapped `@task` can't have `{name}=None`", "leave the argument out")


def _base_attributes(kind: type[BaseOperator], record: Record, decorated: bool) -> dict[str, Any]:
    """The value of each of BaseOperator's arguments on a mapped task."""
    settings = record.given
    if facts := kind._leo_facts:
        settings = {**facts.presets, **facts.forced, **record.given}
    attributes = dict(base.BASE_DEFAULTS)
    for name in LISTS:
        attributes[name] = []
    unchecked = unchecked_fields.in_decorator(settings) if decorated else unchecked_fields.IN_PARTIAL
    for name, value in settings.items():
        if name not in base.BASE_DEFAULTS:
            continue
        if name in unchecked and unchecked_fields.set_aside(record, name, value):
            attributes[name] = record.unusable[name]
            continue
        # For a `@task`, Airflow builds an operator at once, just to check the arguments.
        if decorated and name != "multiple_outputs":
            _check_delay(name, value)
            attributes[name] = base.initial(name, value)
        else:
            attributes[name] = base.for_instances(name, value)
        if name in LISTS and type(value) is list:
            attributes[name] = value
    return attributes


class MappedOperator(AbstractOperator):
    """A task that becomes one instance for each input at run time. Its class is never instantiated here."""

    operator_class: type[BaseOperator]

    def __init__(self, partial: OperatorPartial, expansion: ExpandCall, *, decorated: bool = False) -> None:
        airflow2_checks.check_mapped(partial.inherited | partial.given)
        kind = partial.kind
        record = _mapped_record(partial, expansion, decorated)
        vars(self).update(_base_attributes(kind, record, decorated))
        vars(self).update(_leo=record, _leo_place=partial.place, operator_class=kind, params=partial.params)
        vars(self).update(task_id=partial.task_id, task_group=None, task_type=kind.__name__)
        vars(self).update(template_fields=kind.template_fields, template_ext=kind.template_ext)
        vars(self).update(upstream_task_ids=set(), downstream_task_ids=set())
        check_id(self.task_id, "task_id")
        if partial.group:
            partial.group.add(self)
        if any(self.iter_mapped_task_groups()):
            message = "Airflow can't map a task inside a mapped group"
            session.reject(
                NotImplementedError, "invalid-mapping", message, "map only the group, or only the task"
            )
        self.dag = partial.dag
        self._follow_results_in(expansion.over)
        for name, value in (partial.inherited | partial.given).items():
            if name in kind.template_fields:
                self._follow_results_in(value)
            elif _may_be_templated(kind, name):
                self._assume_templated(name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _READ_ONLY:
            message = f"`{name}` can't be assigned on a mapped task"
            help = "give it to `partial`, or to `override` for a `@task`"
            session.reject(AttributeError, "invalid-mapping", message, help)
        if name == "task_id":
            refuse_new_id()
        if name in unchecked_fields.WHEN_ASSIGNED_TO_MAPPED and unchecked_fields.set_aside(
            self._leo, name, value
        ):
            vars(self)[name] = self._leo.unusable[name]
            self._leo.assigned_at[name] = session.here()
            return
        if name == "params":
            self._leo.has_plain_params = not isinstance(value, ParamsDict)
        super().__setattr__(name, base.assigned(name, value))
        if name not in base.TASK_STATE and name != "params":
            (self._leo.given if name in base.BASE_DEFAULTS else self._leo.assigned)[name] = value
            self._leo.assigned_at[name] = session.here()

    def __repr__(self) -> str:
        return f"<Mapped({vars(self)['task_type']}): {self.task_id}>"
