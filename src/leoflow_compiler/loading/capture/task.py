"""From one of the shim's tasks to the model's."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

from leoflow_artifact.airflow.argument_groups import (
    TASK_FIELDS,
)
from leoflow_artifact.model import Expansion, Param, Task, TaskType
from leoflow_artifact.values import SOURCE_TAGS, Json, payloads, seconds_of, tag_of, walk
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.capture.arguments import (
    chosen_by_constructor,
    given_arguments,
    is_own_class,
    is_renderable,
    own_class_attributes,
    templated_arguments,
)
from leoflow_compiler.loading.capture.locator import Locator
from leoflow_compiler.loading.capture.template_fields import absent_template_fields
from leoflow_compiler.loading.capture.values import ValueCapture
from leoflow_compiler.loading.capture.waiting import capture_waiting, may_expand
from leoflow_compiler.loading.outcome import TaskOrigin
from leoflow_shim.api import base_arguments as base
from leoflow_shim.api.base_arguments import BASE_DEFAULTS
from leoflow_shim.api.mapping import MappedOperator
from leoflow_shim.api.names import other_version
from leoflow_shim.api.operator import BaseOperator, BaseSensorOperator
from leoflow_shim.api.params import NOTSET, InheritedParam, ParamsDict
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.text import name_of
from leoflow_shim.symbolic.value import RuntimeValue

_NATIVE: dict[str, TaskType] = {
    "airflow.providers.standard.operators.python.PythonOperator": "python",
    "airflow.providers.standard.operators.bash.BashOperator": "bash",
    "airflow.providers.standard.operators.empty.EmptyOperator": "empty",
    "airflow.providers.http.operators.http.HttpOperator": "http_api",
}
_RENDERING_CALLS = ("render_template", "render_template_fields", "get_template_env", "render", "resolve")
# A template that reaches beyond what the artifact holds: other files, or the DAG's own objects.
_REACHES_OUT = re.compile(
    r"\{%[-+]?\s*(include|import|from|extends)\b|\{\{[^}]*\bdag\.(default_args|get_task|task)"
)


def needs_source(value: Json) -> bool:
    return any(
        tag_of(part) in SOURCE_TAGS or (type(part) is str and "{" in part and _REACHES_OUT.search(part))
        for part in walk(value)
    )


def capture_params(params: Any, values: ValueCapture, place: Place) -> dict[str, Param]:
    captured = {}
    for key, param in params.items():
        name = key if isinstance(key, str) else str(key)
        default: tuple[()] | tuple[Json] = ()
        if param.value is not NOTSET:
            default = (values.without_secrets(name, values.argument("params", param.value, place)),)
        description = values.argument("params", param.description, place)
        captured[name] = Param(default, description, values.argument("params", param.schema, place) or None)
    return captured


def _own_params(params: ParamsDict, dag_params: ParamsDict) -> dict[str, Any]:
    own = {}
    for name, param in params.items():
        of_dag = dag_params.declared.get(name)
        if param is not of_dag and not (isinstance(param, InheritedParam) and param.is_copy_of(of_dag)):
            own[name] = param
    return own


def _template_extensions(task: Any) -> tuple[str, ...]:
    given = need(task.template_ext, "`template_ext`", deep=True) or ()
    extensions: tuple[Any, ...] = (given,)
    if hasattr(type(given), "__iter__") and not isinstance(given, str):
        extensions = tuple(given)
    if not all(isinstance(extension, str) for extension in extensions):
        # Airflow fails only once it has text to compare with the extensions.
        report = session.warn
        if any(isinstance(vars(task).get(name), str) for name in task.template_fields):
            report = session.error
        report("invalid-argument", "a template extension must be text", 'write it as in `[".sql"]`')
        return ()
    return extensions


class TaskCapture:
    """Reads one of the shim's tasks: `model` gives the artifact's task, and `origin` where it is written."""

    def __init__(self, task: Any, values: ValueCapture) -> None:
        self._task, self._values = task, values
        self._record = task._leo
        self._kind: type[BaseOperator] = (
            task.operator_class if isinstance(task, MappedOperator) else type(task)
        )
        self._facts = self._kind._leo_facts
        self._own_class = is_own_class(self._kind)
        self._sensor = issubclass(self._kind, BaseSensorOperator)
        self._given = given_arguments(task, self._kind)
        self._templated = templated_arguments(task, self._kind, self._given)
        self._extensions = _template_extensions(task)
        self._positional = self._positional_names()

    def model(self, dag_params: ParamsDict, all_from_source: bool) -> Task:
        task, record = self._task, self._record
        self._refuse_computed_fields()
        args = self._arguments()
        attributes = {
            name: self._encoded(name, value)
            for name, value in sorted((record.assigned | record.unusable).items())
        }
        params = capture_params(_own_params(task.params, dag_params), self._values, task._leo_place)
        mapping = self._mapping()
        held = [list(args.values()), list(attributes.values()), mapping and mapping.over]
        held += [[*param.default, param.schema] for param in params.values()]
        path = name_of(self._kind) if self._own_class else self._kind._leo_path
        timeout = self._field("execution_timeout")
        return Task(
            task_id=task.task_id,
            type=self._type(path),
            operator_class=None if record.decorator else path,
            decorator=record.decorator,
            provider=self._provider(path),
            mode=self._mode(),
            group=task.task_group.group_id if task.task_group else None,
            from_source=all_from_source or self._only_source_builds_it() or needs_source(held),
            depends_on=tuple(sorted(task.upstream_task_ids)),
            trigger_rule=str(self._field("trigger_rule")),
            retries=self._field("retries"),
            retry_delay_seconds=300 if task.retry_delay is None else seconds_of(task.retry_delay),
            execution_timeout_seconds=None if timeout is None else seconds_of(timeout),
            pool=self._field("pool") or "default_pool",
            pool_slots=self._field("pool_slots"),
            setup=bool(task.is_setup),
            teardown=bool(task.is_teardown),
            on_failure_fail_dagrun=bool(task.on_failure_fail_dagrun),
            dag_result=task.returns_dag_result,
            defers=self._defers(),
            skips=self._skips(),
            mapping=mapping,
            args=args,
            attributes=attributes,
            presets=self._presets(args),
            subclass=self._subclass(),
            params=params,
            templated_fields=tuple(sorted(self._templated)),
            xcom_input=self._xcom_input(args | attributes, mapping),
        )

    def _provider(self, path: str) -> str | None:
        """The class is the provider's own also where its module really ran, under `real_imports`."""
        is_providers = path.startswith("airflow.providers.")
        return session.catalog.package_of(path if is_providers else self._kind._leo_path)

    def _presets(self, args: dict[str, Json]) -> dict[str, Json]:
        presets = {}
        for name, value in chosen_by_constructor(self._task, self._given).items():
            encoded = self._encoded(name, value)
            if encoded != args.get(name, BASE_DEFAULTS[name]):
                presets[name] = encoded
        return presets

    def _subclass(self) -> dict[str, Json]:
        if not self._own_class or self._record.decorator:
            return {}
        attributes = {}
        for name, value in own_class_attributes(self._task, self._kind).items():
            attributes[name] = self._encoded(name, value)
        if not attributes:
            return {"base": self._kind._leo_path}
        return {"base": self._kind._leo_path, "attributes": attributes}

    def _field(self, name: str) -> Any:
        if name in self._record.unusable:
            return BASE_DEFAULTS[name]
        return getattr(self._task, name)

    def _arguments(self) -> dict[str, Json]:
        args = {name: self._encoded(name, value) for name, value in sorted(self._given.items())}
        op_args = args.get("op_args")
        if type(op_args) is list:
            for index, name in enumerate(self._positional):
                op_args[index] = self._values.without_secrets(name, op_args[index])
        return args

    def _argument_spans(self, locator: Locator, whole: Span) -> dict[str, Span]:
        """Where each argument is written. A later step knows better than an earlier one."""
        record = self._record
        spans = dict.fromkeys(record.given, whole)
        for name in record.from_defaults:
            spans[name] = locator.entry(name) or whole
        spans |= locator.arguments(record.decorated_at)
        if record.expansion:
            spans |= locator.arguments(record.expansion.place)
        spans |= locator.arguments(self._task._leo_place)
        for name, place in record.assigned_at.items():
            spans[name] = locator.span(place)
        return spans

    def origin(self, locator: Locator, all_templates_found: bool) -> TaskOrigin:
        record = self._record
        span = locator.span(self._task._leo_place)
        return TaskOrigin(
            span=span,
            arguments=self._argument_spans(locator, span),
            operator_name=f"@{record.decorator}" if record.decorator else self._kind.__name__,
            lineage=tuple(self._lineage()),
            mapped_at=locator.span(record.expansion.place) if record.expansion else None,
            deferral_switch=self._kind._leo_accepts("deferrable") or "deferrable" in record.given,
            catalogued=not self._kind._leo_uncatalogued,
            template_ext=self._extensions if all_templates_found else (),
            positional=self._positional,
            waiting=capture_waiting(self._task, self._kind, self._setting) if self._sensor else None,
            absent_template_fields=absent_template_fields(self._task, self._kind),
            may_render_more=self._kind._leo_uncatalogued or (self._own_class and self._may_render_more()),
            executor=self._executor(),
        )

    def _executor(self) -> Json:
        """A class may have an argument of this name for a purpose of its own."""
        if isinstance(self._task, MappedOperator):
            executor = self._setting("executor", None)
        else:
            executor = vars(self._task).get("executor")
        return None if executor is None else self._encoded("executor", executor)

    def _may_render_more(self) -> bool:
        """The author's class may build a templated field out of other arguments, or use Jinja by itself."""
        if isinstance(self._task, MappedOperator) or self._own_code_uses(*_RENDERING_CALLS):
            return True
        given = {id(value) for value in self._given.values()}
        held = (vars(self._task).get(name) for name in self._task.template_fields)
        return any(
            "{" in value if type(value) is str else type(value) not in (list, dict, tuple) or len(value) > 0
            for value in held
            if is_renderable(value) and id(value) not in given
        )

    def _refuse_computed_fields(self) -> None:
        if not (facts := self._facts):
            return
        for field in set(facts.computes) & {*TASK_FIELDS, "mode"}:
            inputs = facts.attributes[field].parameters if field in facts.attributes else (field,)
            for name in (name for name in inputs if self._record.passed.get(name) is not None):
                session.error(
                    "unsupported-value",
                    f"{self._kind.__name__} reworks `{name}` into `{field}` as only its own code knows",
                    did_you_mean(
                        name,
                        self._kind._leo_accepted() - {name},
                        f"leave `{name}` out, or give None",
                        in_code=True,
                    ),
                    argument=name,
                )

    def _lineage(self) -> Iterator[str]:
        for kind in self._kind.__mro__:
            if "_leo_path" in vars(kind) or kind.__module__ in session.module_names:
                yield vars(kind).get("_leo_path") or name_of(kind)

    def _encoded(self, name: str, value: object) -> Json:
        place = self._record.assigned_at.get(name, self._task._leo_place)
        if name == "executor_config":
            return self._values.with_kubernetes_models(name, value, place)
        return self._values.argument(name, value, place, self._extensions if name in self._templated else ())

    def _mapping(self) -> Expansion | None:
        expansion = self._record.expansion
        if expansion is None:
            return None
        if expansion.kind == "expand":
            return Expansion(
                "expand", {name: self._encoded(name, over) for name, over in expansion.over.items()}
            )
        return Expansion("expand_kwargs", self._encoded("expand_kwargs", expansion.over), expansion.strict)

    def _type(self, path: str) -> TaskType:
        if self._record.decorator == "task":
            return "python"
        native = None if self._record.decorator else _NATIVE.get(path)
        return native or ("airflow_sensor" if self._sensor else "airflow_operator")

    def _setting(self, name: str, default: object) -> Any:
        """What the instance has, or what an instance of a mapped task will get."""
        record, facts = self._record, self._facts
        if facts and name in facts.forced:
            return facts.forced[name]
        held = vars(self._task).get(name)
        if held is not None and not isinstance(held, RuntimeValue):
            return held
        for layer in (record.assigned, record.passed, record.given, facts.presets if facts else {}):
            if name in layer:
                return layer[name]
        return facts.parameters[name].default if facts and name in facts.parameters else default

    def _mode(self) -> Any:
        return base.sensor_mode(self._setting("mode", "poke")) if self._sensor else None

    def _defers(self) -> bool:
        how = self._facts.defers if self._facts else None
        if self._facts and self._facts.defers_with:
            if any(self._may_have(flags) for flags in self._facts.defers_with):
                return True
            how = "switch" if how == "switch" else None
        switch = self._kind._leo_accepts("deferrable") or self._kind._leo_uncatalogued
        if how is None and (self._kind._leo_uncatalogued or self._own_code_uses("defer", "TaskDeferred")):
            how = "switch" if switch else "always"
        expansion = None if self._record.decorator else self._record.expansion
        if how == "switch" and expansion and expansion.kind == "expand" and "deferrable" in expansion.over:
            return True
        return how == "always" or (
            how == "switch" and bool(need(self._setting("deferrable", False), "`deferrable`"))
        )

    def _may_have(self, flags: Mapping[str, bool]) -> bool:
        """A flag that is expanded over, or known only at run time, may have either value."""
        for name, wanted in flags.items():
            value = self._setting(name, None)
            if not (
                may_expand(self._record, name) or isinstance(value, RuntimeValue) or bool(value) == wanted
            ):
                return False
        return True

    def _skips(self) -> Any:
        if self._facts and self._facts.skips:
            return self._facts.skips
        return "branch" if self._own_code_uses("skip_all_except", "do_branch") else None

    def _own_code_uses(self, *names: str) -> bool:
        own = [kind for kind in self._kind.__mro__ if kind.__module__ in session.module_names]
        methods = [member for kind in own for member in vars(kind).values() if inspect.isfunction(member)]
        return any(name in method.__code__.co_names for method in methods for name in names)

    def _only_source_builds_it(self) -> bool:
        changed = any(
            isinstance(value, RuntimeValue) and value._leo.changed for value in vars(self._task).values()
        )
        return (
            other_version(self._kind._leo_path) is not None
            or self._own_class
            or self._kind._leo_uncatalogued
            or self._record.needs_source
            or bool(self._record.unusable)
            or not all(isinstance(name, str) for name in self._task.params)
            or changed
        )

    def _positional_names(self) -> tuple[str, ...]:
        if not self._record.decorator or "op_args" not in self._given:
            return ()
        parameters = inspect.signature(inspect.unwrap(self._given["python_callable"])).parameters.values()
        names = [one.name for one in parameters if one.kind not in (one.KEYWORD_ONLY, one.VAR_KEYWORD)]
        count = len(self._given["op_args"])
        return tuple((names + names[-1:] * count)[:count])

    def _xcom_input(self, encoded: dict[str, Json], mapping: Expansion | None) -> dict[str, tuple[str, ...]]:
        """For `@task`, by the function's parameters; else by the operator's arguments."""
        inputs = [
            (name, value)
            for name, value in encoded.items()
            if name in self._templated or self._kind._leo_uncatalogued
        ]
        if self._record.decorator:
            inputs = [pair for pair in inputs if pair[0] not in ("op_args", "op_kwargs")]
            inputs += [
                *zip(self._positional, encoded.get("op_args", ()), strict=False),
                *encoded.get("op_kwargs", {}).items(),
            ]
        if mapping:
            inputs += mapping.over.items() if mapping.kind == "expand" else [("expand_kwargs", mapping.over)]
        found: dict[str, tuple[str, ...]] = {}
        for name, value in inputs:
            if ids := tuple(xcom["task_id"] for xcom in payloads(value, "$xcom")):
                found[name] = tuple(dict.fromkeys(found.get(name, ()) + ids))
        return dict(sorted(found.items()))
