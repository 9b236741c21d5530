"""`@task` and its variants, with `@setup`, `@teardown` and `@result`."""

from __future__ import annotations

import copy
import functools
import inspect
import re
import typing
from collections.abc import Callable, Mapping
from typing import Any

from leoflow_artifact.airflow.airflow2 import table
from leoflow_shim.api import base_arguments as base
from leoflow_shim.api.airflow2_checks import context_keys
from leoflow_shim.api.catalog_operator import decorator_class
from leoflow_shim.api.context import scope
from leoflow_shim.api.documents import docstring
from leoflow_shim.api.mapping import MappedOperator, OperatorPartial
from leoflow_shim.api.operator import BaseOperator, BaseSensorOperator
from leoflow_shim.api.task import TriggerRule, merged_defaults
from leoflow_shim.api.validation import shapes
from leoflow_shim.api.xcom import ExpandCall, PlainXComArg, XComArg
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.value import RuntimeValue


def get_unique_task_id(task_id: Any, dag: Any = None, task_group: Any = None) -> Any:
    """A repeated id gets the next free `__N`."""
    task_id = need(task_id, "a task's id")
    dag = dag or scope.dag
    group: Any = task_group or scope.group(dag)
    if dag is None or group.child_id(task_id) not in dag.task_dict:
        return task_id
    stem = re.sub(r"__\d+$", "", task_id)
    return f"{stem}__{dag._leo_suffixes.get(group.child_id(stem), 0) + 1}"


def _returns_mapping(function: Any) -> bool:
    annotation = getattr(function, "__annotations__", {}).get("return")
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, function.__globals__)
        except (NameError, TypeError):
            return False
    origin = typing.get_origin(annotation) or annotation
    return isinstance(origin, type) and issubclass(origin, Mapping)


def check_mapped_names(function: Any, method: str, names: Mapping[str, Any]) -> None:
    parameters = inspect.signature(function).parameters
    if not any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        for name in names.keys() - parameters.keys():
            help = did_you_mean(
                name,
                parameters,
                "an operator's setting, such as `task_id`, belongs in `override`",
                in_code=True,
            )
            message = f"`{method}` is given `{name}`, which `{function.__name__}` doesn't take"
            session.reject(TypeError, "unknown-argument", message, help, argument=name)


class TaskDecorator:
    __wrapped__: Any
    _leo_uncalled = True
    is_setup = is_teardown = on_failure_fail_dagrun = returns_dag_result = False

    def __init__(self, function: Any, kind: type[BaseOperator], kwargs: dict[str, Any], place: Any) -> None:
        self.function, self._kind, self._place = function, kind, place
        if isinstance(function, Decorated):
            self._plain = function.__wrapped__
            message = f"`{function._leo.text}` isn't imported, so it is assumed to keep the function's name"
            if "task_id" not in kwargs:
                session.warn("assumed-name", message, "give the task its id: `@task(task_id=...)`", place)
        else:
            self._plain = need(function, "a task's function")
        if not callable(self._plain):
            session.fail(
                TypeError, "invalid-argument", "`@task` takes only keyword arguments", "write `task_id=...`"
            )
        if "self" in inspect.signature(self._plain).parameters:
            session.reject(
                TypeError, "invalid-argument", "`@task` can't decorate a method", "use a plain function"
            )
        self.kwargs = dict(kwargs)
        given = self.kwargs.pop("multiple_outputs", None)
        inferred = _returns_mapping(self._plain) and not issubclass(kind, BaseSensorOperator)
        self.multiple_outputs = inferred if given is None else given
        self.kwargs.setdefault("task_id", self._plain.__name__)
        functools.update_wrapper(self, self._plain, updated=())

    def _settings(self) -> dict[str, Any]:
        """The operator's arguments, apart from those of the call."""
        settings = {**self.kwargs, "python_callable": self.function}
        settings.pop("on_failure_fail_dagrun", None)
        shapes.require("logger_name", settings.get("logger_name"), shapes.TEXT.or_none())
        settings.setdefault("multiple_outputs", self.multiple_outputs)
        if self.is_teardown:
            if "trigger_rule" in settings:
                base.reject("trigger_rule", "a teardown's trigger rule can't be set", "remove it")
            settings["trigger_rule"] = TriggerRule.ALL_DONE_SETUP_SUCCESS
            # Airflow stores the rule in the decorator, and so refuses a second call of it.
            self.kwargs["trigger_rule"] = settings["trigger_rule"]
        settings["task_id"] = get_unique_task_id(
            settings["task_id"], settings.get("dag"), settings.get("task_group")
        )
        return settings

    def _marked(self, task: Any) -> XComArg:
        vars(task).update(is_setup=self.is_setup, is_teardown=self.is_teardown)
        vars(task)["on_failure_fail_dagrun"] = self.kwargs.get(
            "on_failure_fail_dagrun", self.on_failure_fail_dagrun
        )
        vars(task)["returns_dag_result"] = self.returns_dag_result
        task._leo.decorator = vars(self._kind).get("_leo_decorator")
        task._leo.decorated_at = self._place
        if task._leo.given["multiple_outputs"] is False:
            del task._leo.given["multiple_outputs"]
        return PlainXComArg(task)

    def __call__(self, /, *args: Any, **kwargs: Any) -> XComArg:
        settings = self._settings()
        if "op_kwargs" in settings:
            session.fail(
                TypeError, "invalid-mapping", "`partial` is called without `expand`", "add `.expand(...)`"
            )
        if not issubclass(self._kind, BaseSensorOperator):
            dag = settings.get("dag") or scope.dag
            group = settings.get("task_group") or scope.group(dag)
            defaults, _ = merged_defaults(dag, group, None, settings.get("default_args"))
            signature = inspect.signature(self._plain)
            kwargs |= {
                name: defaults[name]
                for name in signature.parameters
                if name in defaults and name not in kwargs
            }
            self._check_call(signature, args, kwargs)
        task = self._kind(**settings, op_args=args, op_kwargs=kwargs)
        documented = any(name.startswith("doc") and name in base.BASE_DEFAULTS for name in task._leo.given)
        text = docstring(self._plain)
        if not documented and (isinstance(text, RuntimeValue) or text):
            task._leo.given["doc_md"] = vars(task)["doc_md"] = text
        return self._marked(task)

    def _check_call(
        self, signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        name = self._plain.__name__
        for one in signature.parameters.values():
            if one.name in context_keys() and one.default is not None and one.default is not one.empty:
                message = f"`{one.name}` comes from the task's context, so `{name}` can't give it a default"
                session.reject(ValueError, "invalid-argument", message, "use None, or rename the parameter")
        try:
            bound = signature.bind_partial(*args, **kwargs).arguments
        except TypeError as error:
            session.reject(
                TypeError, "unknown-argument", f"`{name}` can't be called so: {error}", "fix the call"
            )
            return
        # Another provider's decorator may supply arguments of its own, as `@task.pyspark` does.
        if not self._kind._leo_path.startswith("airflow.providers.standard."):
            return
        for one in signature.parameters.values():
            optional = one.default is not one.empty or one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
            if optional or one.name in bound:
                continue
            if one.name not in context_keys() and one.name not in table.CONTEXT_KEYS:
                message = f"`{name}` needs the argument `{one.name}`"
                session.reject(TypeError, "missing-argument", message, "pass it in the call")

    def override(self, **kwargs: Any) -> TaskDecorator:
        changed = copy.copy(self)
        changed.kwargs = {**self.kwargs, **kwargs}
        return changed

    def partial(self, **kwargs: Any) -> TaskDecorator:
        self._check_mapped("partial", kwargs)
        return self.override(op_kwargs={**kwargs, **self.kwargs.get("op_kwargs", {})})

    def expand(self, **mapped: Any) -> XComArg:
        self._check_mapped("expand", mapped)
        return self._expand(
            ExpandCall.of_arguments(mapped, {**self.kwargs, **self.kwargs.get("op_kwargs", {})})
        )

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> XComArg:
        return self._expand(ExpandCall.of_dicts(kwargs, strict))

    def _check_mapped(self, method: str, names: dict[str, Any]) -> None:
        for name in names.keys() & context_keys():
            message = f"`{name}` comes from the task's context, so `{method}` can't set it"
            session.reject(ValueError, "invalid-mapping", message, "rename the parameter", argument=name)
        check_mapped_names(self._plain, method, names)

    def _expand(self, expansion: ExpandCall) -> XComArg:
        if self.kwargs.get("trigger_rule") == "always" and any(expansion.direct_references()):
            message = "a task that is mapped over a result can't have the trigger rule `always`"
            session.reject(ValueError, "invalid-mapping", message, "use `all_done`")
        partial = OperatorPartial(self._kind, self._settings(), decorated=True)
        return self._marked(MappedOperator(partial, expansion, decorated=True))


def task_decorator_factory(
    python_callable: Any = None, *, decorated_operator_class: Any, **kwargs: Any
) -> Any:
    decorate = functools.partial(
        TaskDecorator, kind=decorated_operator_class, kwargs=kwargs, place=session.here()
    )
    return decorate if python_callable is None else decorate(python_callable)


class Condition:
    """What `@task.run_if` and `@task.skip_if` add to a task's `pre_execute`."""

    def __init__(self, decorator: str, condition: Any, skip_message: Any, before: Any) -> None:
        self.decorator, self.condition, self.skip_message, self.before = (
            decorator,
            condition,
            skip_message,
            before,
        )


class TaskDecorators:
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.python(*args, **kwargs)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("run_if", "skip_if"):
            return functools.partial(_conditional, name)
        kind = decorator_class(name)
        if kind is None:
            help = "if a package registers it, add that to the project's catalog with `leoflow catalog build`"
            session.fail(AttributeError, "unknown-operator", f"there is no `@task.{name}`", help)
        session.decorator_uses.append((kind._leo_path, session.here()))
        return functools.partial(task_decorator_factory, decorated_operator_class=kind)


task = TaskDecorators()


def _decorated(function: Any, name: str, *, wrap: bool = False) -> TaskDecorator:
    if wrap and (inspect.isfunction(function) or isinstance(function, RuntimeValue)):
        function = task(function)
    if not isinstance(function, TaskDecorator):
        session.fail(
            TypeError, "invalid-argument", f"`@{name}` applies only to a task", "put it above a `@task`"
        )
    return function


def _conditional(name: str, condition: Any, skip_message: Any = None) -> Callable[[Any], TaskDecorator]:
    def decorate(function: Any) -> TaskDecorator:
        decorated = _decorated(function, f"task.{name}")
        decorated.kwargs["pre_execute"] = Condition(
            name, condition, skip_message, decorated.kwargs.get("pre_execute")
        )
        return decorated

    return decorate


def setup(func: Any) -> TaskDecorator:
    decorated = _decorated(func, "setup", wrap=True)
    decorated.is_setup = True
    return decorated


def teardown(_func: Any = None, *, on_failure_fail_dagrun: bool = False) -> Any:
    if _func is None:
        return functools.partial(teardown, on_failure_fail_dagrun=on_failure_fail_dagrun)
    decorated = _decorated(_func, "teardown", wrap=True)
    decorated.is_teardown, decorated.on_failure_fail_dagrun = True, bool(on_failure_fail_dagrun)
    return decorated


def result(t: Any) -> TaskDecorator:
    decorated = _decorated(t, "result")
    decorated.returns_dag_result = True
    return decorated
