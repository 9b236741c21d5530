"""BaseOperator and BaseSensorOperator, and the way that `default_args` reach every constructor."""

from __future__ import annotations

import functools
import inspect
import logging
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, cast

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2.table import Move
from leoflow_artifact.airflow.argument_groups import (
    LISTS,
    PLACEMENT,
)
from leoflow_artifact.airflow.settings import SENSOR_TIMEOUT, TASK_SETTINGS
from leoflow_shim.api import airflow2_checks, legacy, unchecked_fields
from leoflow_shim.api import base_arguments as base
from leoflow_shim.api.context import scope
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.keeping import Snapshot, kept
from leoflow_shim.api.names import other_version
from leoflow_shim.api.params import ParamsDict
from leoflow_shim.api.settings import pinned_defaults
from leoflow_shim.api.setup_teardown import setup_teardown_scope
from leoflow_shim.api.task import AbstractOperator, Record, merged_defaults
from leoflow_shim.api.validation import read_only, task_fields
from leoflow_shim.api.wiring import check_id
from leoflow_shim.core.facts import Keeping, OperatorFacts
from leoflow_shim.core.problems import extended
from leoflow_shim.core.rule_ids import RuleId
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean
from leoflow_shim.symbolic.concrete import need, plain_text


def with_defaults(init: Callable[..., None], names: Collection[str], required: Collection[str]) -> Any:
    """Each class's constructor takes, from `default_args`, the arguments that it names and wasn't given."""

    @functools.wraps(init)
    def construct(self: Any, *args: Any, **kwargs: Any) -> None:
        if args:
            message = f"{type(self).__name__} takes only keyword arguments"
            session.fail(TypeError, "invalid-argument", message, "name each one, as in `task_id=...`")
        outermost = "_leo" not in vars(self)
        kwargs = modernised(type(self), kwargs, init, outermost)
        if outermost:
            vars(self).update(_leo=Record(dict(kwargs)), _leo_place=session.here())
            if _wrapped_again(type(self)):
                kwargs["default_args"] = _place(kwargs)
        defaults = _place(kwargs)
        for name in defaults:
            if name in names and name not in kwargs:
                kwargs[name] = defaults[name]
                if name not in self._leo.given:
                    self._leo.given[name] = defaults[name]
                    self._leo.from_defaults.add(name)
        for name in required:
            if name not in kwargs:
                with session.pointing_at(self._leo_place):
                    refuse_missing(type(self), name)
                self._leo.needs_source = True
                kwargs[name] = None
        init(self, **kwargs, default_args=defaults)
        if outermost:
            self._leo_finish()

    construct._leo_names = frozenset(names)  # type: ignore[attr-defined]
    return construct


def _wrapped_again(kind: Any) -> bool:
    """Airflow merges the defaults once more for a class whose constructor isn't its first base's."""
    return any(
        "__init__" not in vars(one) and one.__init__ is not one.__mro__[1].__init__
        for one in kind.__mro__
        if one.__module__ in session.module_names and issubclass(one, BaseOperator)
    )


def modernised(
    kind: type[BaseOperator], kwargs: dict[str, Any], init: Any = None, outermost: bool = True
) -> dict[str, Any]:
    """Airflow 2 arguments are translated as they reach one of Airflow's constructors, or earlier if no
    constructor of the author's takes them."""
    module = init.__module__ if init else ""
    is_airflows = module.startswith("leoflow_shim")
    if kind._leo_move and (init is None or (is_airflows and module != __name__)):
        dag = kwargs.get("dag") or scope.dag
        group = kwargs.get("task_group") or scope.group(dag)
        defaults, _ = merged_defaults(dag, group, None, kwargs.get("default_args"))
        kwargs = airflow2.moved_arguments(kind._leo_move, kwargs, defaults)
    if kwargs.keys().isdisjoint(legacy.OLD_ARGUMENTS) or not (outermost or is_airflows):
        return kwargs
    kept = kind._leo_accepted() if outermost else kind._leo_facts.parameters if kind._leo_facts else ()
    lineage = [vars(ancestor).get("_leo_path", "") for ancestor in kind.__mro__]
    if outermost:
        legacy.warn_of_ignored(kwargs)
    return legacy.operator_arguments(lineage, kwargs, kept)


def _place(kwargs: dict[str, Any]) -> dict[str, Any]:
    """Fill in the DAG, the group and the params, and return the `default_args` in force."""
    dag = kwargs.get("dag")
    # Only Airflow 2 takes any empty value for None.
    if dag is None or (session.airflow_version == 2 and not dag):
        dag = scope.dag
    if dag is not None and not isinstance(dag, DAG):
        help = "give the DAG object; if `dag` is the decorator here, drop the argument"
        session.fail(
            TypeError, "invalid-argument", f"`dag=` is given a {type(dag).__name__}", help, argument="dag"
        )
    group = kwargs.get("task_group") or (scope.group(dag) if dag else None)
    kwargs.update({"dag": dag} if dag else {}, **({"task_group": group} if group else {}))
    defaults, params = merged_defaults(
        dag, group, kwargs.pop("params", None), kwargs.pop("default_args", None)
    )
    if params:
        kwargs["params"] = params
    return defaults


def refuse_missing(kind: type[BaseOperator], name: str) -> None:
    message = f"{kind._leo_name()} needs the argument `{name}`"
    kind._leo_complain(
        TypeError, "missing-argument", message, f"add `{name}=...`, or put it in `default_args`"
    )


def refuse_new_id() -> None:
    session.stop("invalid-id", "a task's id is changed after it was built", "give it as `task_id=`")


def refuse_unknown(kind: type[BaseOperator], name: str) -> None:
    help = did_you_mean(name, kind._leo_accepted(), "remove it", in_code=True)
    package = session.catalog.package_of(kind._leo_path) or "standard"
    if (
        session.airflow_version == 2
        and not package.endswith("standard")
        and not other_version(kind._leo_path)
    ):
        older = f"if your version of {package} takes it, pin that under `dependencies:` in leoflow.yaml"
        help = extended(help, before=f"{older}; otherwise, ")
    kind._leo_complain(
        TypeError, "unknown-argument", f"{kind._leo_name()} has no argument `{name}`", help, name
    )


def _constructors(operator_class: type) -> tuple[type, ...]:
    """The classes whose constructors run. A catalog class's stands for those of its ancestors too."""
    covered: set[str] = set()
    found = []
    for kind in operator_class.__mro__:
        facts = vars(kind).get("_leo_facts")
        if hasattr(vars(kind).get("__init__"), "_leo_names") and not (facts and facts.path in covered):
            covered.update(facts.bases if facts else ())
            found.append(kind)
    return tuple(found)


_catalogued_constructors = functools.cache(_constructors)


class BaseOperator(AbstractOperator):
    """The base of catalog operators and the project's own. It records its arguments and runs nothing."""

    _leo_facts: ClassVar[OperatorFacts | None] = None
    _leo_path: ClassVar[str] = "airflow.sdk.bases.operator.BaseOperator"
    # It stands for a class of Airflow 2 that took other arguments.
    _leo_move: ClassVar[Move | None] = None
    # It derives from a class that the catalog lacks, so its arguments and templated fields are unknown.
    _leo_uncatalogued: ClassVar[bool] = False
    template_fields_renderers: ClassVar[dict[str, str]] = {}
    operator_extra_links: Any = ()
    ui_color = "#fff"
    ui_fgcolor = "#000"
    log = logging.getLogger("airflow.task.operators")

    def __init_subclass__(cls, **options: Any) -> None:
        init = cast(Any, cls).__init__
        if hasattr(init, "_leo_names"):
            return
        named = [
            parameter
            for parameter in list(inspect.signature(init).parameters.values())[1:]
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        required = [one.name for one in named if one.default is one.empty and one.name != "task_id"]
        cast(Any, cls).__init__ = with_defaults(init, [one.name for one in named], required)

    def _leo_init(
        self, *, dag: Any = None, task_group: Any = None, params: Any = None, **kwargs: Any
    ) -> None:
        if "task_id" not in kwargs:
            session.fail(TypeError, "missing-argument", "a task needs an id", "add `task_id=...`")
        task_id = need(kwargs.pop("task_id"), "a task's id")
        check_id(task_id := plain_text(task_group.child_id(task_id) if task_group else task_id), "task_id")
        for name in [name for name in kwargs if name not in base.BASE_DEFAULTS and name != "default_args"]:
            self._leo.needs_source = True
            self._leo.unknown[name] = kwargs.pop(name)
            # A subclass's constructor is to blame only for the arguments that it adds.
            with session.pointing_at(self._leo_place if name in self._leo.given else session.here()):
                refuse_unknown(type(self), name)
        airflow2_checks.refuse_new_arguments("BaseOperator", kwargs.keys() - self._leo.from_defaults)
        airflow2_checks.check_types("BaseOperator", kwargs)
        self._leo_keep(kwargs, base.KEEPS)
        self._leo_take_pinned(kwargs, TASK_SETTINGS)
        settings: dict[str, Any] = base.BASE_DEFAULTS | {name: [] for name in LISTS} | {"executor_config": {}}
        settings |= {
            name: base.initial(name, value) for name, value in kwargs.items() if name != "default_args"
        }
        del settings["pre_execute"], settings["post_execute"]
        vars(self).update(settings, task_id=task_id, task_group=None, params=base.converted("params", params))
        vars(self).update(upstream_task_ids=set(), downstream_task_ids=set())
        if isinstance(self.template_fields, str):
            self.template_fields = [self.template_fields]
        if task_group:
            task_group.add(self)
        if setup_teardown_scope.active:
            setup_teardown_scope.add_task(self)
        self.dag = dag

    __init__ = with_defaults(_leo_init, [*base.BASE_DEFAULTS, "task_id", "params"], ())

    def _leo_keep(self, arguments: dict[str, Any], keeps: Mapping[str, Keeping]) -> None:
        """Swap each argument that Airflow's constructor copies for the copy."""
        given = self._leo.given
        for name in arguments.keys() & keeps.keys():
            original = arguments[name]
            arguments[name] = kept(original, keeps[name])
            if name in given and given[name] is original:
                given[name] = arguments[name]

    def _leo_take_pinned(self, arguments: dict[str, Any], settings: Mapping[str, str]) -> None:
        """A default that a pinned setting changes counts as given, since it isn't Airflow's usual one."""
        own = self._leo_facts.parameters if self._leo_facts else {}
        for name, value in pinned_defaults(settings, arguments).items():
            arguments[name] = value
            if name not in own and self._leo.given.get(name) is None:
                self._leo.given[name] = value

    def _leo_watch_arguments(self) -> None:
        """Where it isn't known what the constructors keep, a later change to an argument must be noticed."""
        facts = self._leo_facts
        for name, value in self._leo.given.items():
            if facts and name in facts.parameters:
                is_known = facts.keeps.get(name, "modified") != "modified"
            else:
                is_known = name in base.BASE_DEFAULTS and not (facts and name in facts.computes)
            is_authors_class = "_leo_path" not in vars(type(self))
            if name not in PLACEMENT and (is_authors_class or not is_known):
                self._leo.snapshots[name] = Snapshot(value)

    def _leo_finish(self) -> None:
        if "task_id" not in vars(self):
            message = f"{type(self).__name__} never calls BaseOperator's constructor, so it makes no task"
            session.warn("breaks-when-run", message, "call `super().__init__(**kwargs)` in it")
            return
        for field in self.template_fields:
            self._follow_results_in(getattr(self, field, None))
        for name, value in self._leo.unknown.items():
            # Otherwise it has been refused, and that says enough.
            if self._leo_uncatalogued or other_version(self._leo_path):
                self._assume_templated(name, value)
        self._leo_watch_arguments()
        self._leo.built = True

    def __setattr__(self, name: str, value: Any) -> None:
        if read_only.refuses_assignment("task", self, name):
            return
        is_built = "_leo" in vars(self) and self._leo.built
        if is_built and name == "task_id":
            refuse_new_id()
        if (
            is_built
            and name in unchecked_fields.WHEN_ASSIGNED
            and unchecked_fields.set_aside(self._leo, name, value)
        ):
            vars(self)[name] = self._leo.unusable[name]
            self._leo.assigned_at[name] = session.here()
            return
        if is_built and name == "params":
            self._leo.has_plain_params = not isinstance(value, ParamsDict)
        converted = base.assigned(name, value) if is_built else base.converted(name, value)
        if {"is_setup": self.is_teardown, "is_teardown": self.is_setup}.get(name) and value:
            base.reject(name, f"`{self.task_id}` can't be both a setup and a teardown", "use two tasks")
        super().__setattr__(name, converted)
        record = vars(self).get("_leo")
        if record is None or not record.built or name in base.TASK_STATE or name == "params":
            return
        argument = self._leo_argument_behind(name)
        (record.given if argument else record.assigned)[argument or name] = value
        record.snapshots.pop(argument or name, None)
        record.from_defaults.discard(argument or name)
        record.assigned_at[argument or name] = session.here()
        if name in self.template_fields:
            self._follow_results_in(value)

    def _leo_argument_behind(self, attribute: str) -> str | None:
        """The argument that would have had the same effect as assigning this attribute."""
        stored = self._leo_facts.attributes.get(attribute) if self._leo_facts else None
        if stored:
            return stored.parameters[0] if stored.verbatim else None
        return attribute if self._leo_accepts(attribute) and attribute not in PLACEMENT else None

    @classmethod
    def _leo_accepted(cls) -> set[str]:
        return {name for kind in cls._leo_constructors() for name in vars(kind)["__init__"]._leo_names}

    @classmethod
    def _leo_accepts(cls, name: str) -> bool:
        return any(name in vars(kind)["__init__"]._leo_names for kind in cls._leo_constructors())

    @classmethod
    def _leo_constructors(cls) -> tuple[type, ...]:
        # The author's own class may yet be given another constructor.
        return (_catalogued_constructors if "_leo_facts" in vars(cls) else _constructors)(cls)

    @classmethod
    def _leo_name(cls) -> str:
        return f"`@{vars(cls)['_leo_decorator']}`" if "_leo_decorator" in vars(cls) else cls.__name__

    @classmethod
    def _leo_complain(
        cls, raised: Any, rule: RuleId, message: str, help: str, argument: str | None = None
    ) -> None:
        if doubt := other_version(cls._leo_path):
            session.warn(rule, f"{message}; {doubt}", help, argument=argument)
        else:
            session.reject(raised, rule, message, help, argument=argument)

    @classmethod
    def partial(cls, **kwargs: Any) -> Any:
        from leoflow_shim.api.mapping import OperatorPartial

        return OperatorPartial(cls, kwargs)

    def __repr__(self) -> str:
        return f"<Task({self.task_type}): {self.task_id}>"

    def __gt__(self, other: Any) -> BaseOperator:
        self.add_outlets(task_fields.lineage(other, ">"))
        return self

    def __lt__(self, other: Any) -> BaseOperator:
        self.add_inlets(task_fields.lineage(other, "<"))
        return self

    def add_inlets(self, inlets: Any) -> None:
        vars(self)["inlets"].extend(inlets)

    def add_outlets(self, outlets: Any) -> None:
        vars(self)["outlets"].extend(outlets)

    @property
    def task_type(self) -> str:
        return type(self).__name__

    @property
    def operator_name(self) -> str:
        return getattr(self, "custom_operator_name", self.task_type)

    def execute(self, context: Any) -> Any:
        session.stop(
            "top-level-side-effect",
            f"`{self.task_id}` is executed while the file loads",
            "leave that to the scheduler: remove the call",
        )


class BaseSensorOperator(BaseOperator):
    _leo_path = "airflow.sdk.bases.sensor.BaseSensorOperator"
    _leo_poke_only: ClassVar[bool] = False

    def _leo_init_sensor(self, **kwargs: Any) -> None:
        if kwargs.get("timeout") is None:
            kwargs.pop("timeout", None)
            self._leo_take_pinned(kwargs, {"timeout": SENSOR_TIMEOUT})
        settings = {name: kwargs.pop(name, default) for name, default in base.SENSOR_DEFAULTS.items()}
        super().__init__(**kwargs)
        for name in ("poke_interval", "timeout"):
            settings[name] = base.sensor_seconds(name, settings[name])
        task_fields.check_argument("max_wait", settings["max_wait"])
        settings["mode"] = base.sensor_mode(settings["mode"], poke_only=self._leo_poke_only)
        if settings["soft_fail"] is True and settings["never_fail"] is True:
            base.reject("never_fail", "`soft_fail` and `never_fail` exclude each other", "keep one of them")
        vars(self).update(settings)

    __init__ = with_defaults(_leo_init_sensor, base.SENSOR_DEFAULTS, ())


def poke_mode_only(cls: Any) -> Any:
    cls._leo_poke_only = True
    return cls
