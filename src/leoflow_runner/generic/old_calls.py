"""Translates Airflow 2's arguments in calls to DAG and to operators.

Two of Airflow's constructors have to be patched from the inside. That is done when the first call that
needs it arrives, so they stay as they are for a file that uses Airflow 3's own operators and spellings.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from airflow import sdk
from airflow.sdk.bases import decorator
from airflow.sdk.bases.operator import BaseOperator

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2 import table

Arguments = dict[str, Any]


def translate_dag_and_partial() -> None:
    """Wrap the public entry points whose calls don't pass through `operator_arguments` by themselves."""
    dag_init = sdk.DAG.__init__

    @functools.wraps(dag_init)
    def init(self: Any, *args: object, **kwargs: object) -> None:
        kwargs = airflow2.by_keyword("DAG", args[1:], kwargs)
        dag_init(self, *args[:1], **airflow2.dag_arguments(kwargs))
        self.default_args.update(_with_new_rule(self.default_args))

    asset_init = sdk.Asset.__init__

    @functools.wraps(asset_init)
    def init_asset(self: Any, *args: object, **kwargs: object) -> None:
        # No URI is a dict: this is Airflow 2's `Dataset(uri, extra)`.
        if len(args) == 2 and isinstance(args[1], dict):
            args, kwargs = args[:1], airflow2.by_keyword("Asset", args[1:], kwargs)
        asset_init(self, *args, **kwargs)

    sdk.DAG.__init__ = init
    sdk.Asset.__init__ = init_asset
    BaseOperator.partial = _TranslatedPartial(vars(BaseOperator)["partial"])


class _TranslatedPartial:
    """Takes the place of the descriptor `BaseOperator.partial`."""

    def __init__(self, original: Any) -> None:
        self._original = original

    def __get__(self, instance: object, kind: type) -> Callable[..., object]:
        partial = self._original.__get__(instance, kind)
        return lambda **given: partial(**operator_arguments(kind, given))


def operator_arguments(kind: Any, given: Arguments) -> Arguments:
    """The author's call as it would read in Airflow 3. This also patches what the call needs."""
    # What a constructor of the author's passes up can't be seen from here.
    has_own_constructor = _has_own_constructor(kind)
    if has_own_constructor:
        _patch_base_operator()
    if issubclass(kind, decorator.DecoratedOperator):
        function = given.get("python_callable")
        if has_own_constructor or (callable(function) and _old_context_parameters(function)):
            _patch_decorated_operator()

    if move := vars(kind).get("_leoflow_move"):
        given = airflow2.moved_arguments(move, given, _default_args(given))
    renames = airflow2.renames_for(f"{base.__module__}.{base.__name__}" for base in kind.__mro__)
    if given.keys() & renames.keys():
        given = airflow2.renamed(given, renames, _parameter_names(kind))
    return _with_new_rule(given)


def _has_own_constructor(kind: type) -> bool:
    for base in kind.__mro__:
        is_outside_airflow = base is not object and not base.__module__.startswith("airflow.")
        if is_outside_airflow and "__init__" in vars(base):
            return True
    return False


def _default_args(given: Arguments) -> Arguments:
    from airflow.sdk.bases.operator import get_merged_defaults
    from airflow.sdk.definitions._internal.contextmanager import DagContext, TaskGroupContext

    dag = given.get("dag") or DagContext.get_current()
    group = given.get("task_group") or TaskGroupContext.get_current(dag)
    defaults, _ = get_merged_defaults(dag, group, None, given.get("default_args"))
    return dict(defaults)


def _parameter_names(kind: Any) -> set[str]:
    names: set[str] = set()
    for base in kind.__mro__:
        names.update(getattr(base.__init__, "_BaseOperatorMeta__param_names", ()))
    return names


def _with_new_rule(given: Arguments) -> Arguments:
    rule = given.get("trigger_rule")
    if isinstance(rule, str) and rule in table.TRIGGER_RULES:
        return given | {"trigger_rule": table.TRIGGER_RULES[rule]}
    return given


def _old_context_parameters(function: Callable[..., object]) -> set[str]:
    """Its required parameters that are named after context keys that Airflow 3 dropped."""
    parameters = inspect.signature(function).parameters
    old_names = table.CONTEXT_KEYS.keys() & parameters.keys()
    return {name for name in old_names if parameters[name].default is inspect.Parameter.empty}


@functools.cache
def _patch_base_operator() -> None:
    original = BaseOperator.__init__

    def init(self: object, **kwargs: Any) -> None:
        original(self, **_with_new_rule(airflow2.renamed(kwargs, table.OPERATOR_ARGUMENTS)))

    _replace_constructor(BaseOperator, init)


@functools.cache
def _patch_decorated_operator() -> None:
    original = decorator.DecoratedOperator.__init__

    def init(self: object, **kwargs: Any) -> None:
        old_names = _old_context_parameters(kwargs["python_callable"])
        decorator.KNOWN_CONTEXT_KEYS.update(old_names)
        try:
            original(self, **kwargs)
        finally:
            decorator.KNOWN_CONTEXT_KEYS.difference_update(old_names)

    _replace_constructor(decorator.DecoratedOperator, init)


def _replace_constructor(kind: Any, init: Callable[..., None]) -> None:
    # Airflow recognises the outermost constructor by `__wrapped__`, so that must stay what it was.
    vars(init).update(vars(kind.__init__))
    kind.__init__ = init
