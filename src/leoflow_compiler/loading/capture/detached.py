"""What a runtime would find of each task if it only imported modules, and never built the DAG."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any

from leoflow_compiler.loading.outcome import BuiltDag, Detached
from leoflow_shim.api.base_arguments import as_collection
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.mapping import MappedOperator
from leoflow_shim.api.taskflow import TaskDecorator
from leoflow_shim.core.session import DAG_MODULE_PREFIX, session
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.value import RuntimeValue


def with_detached(built: BuiltDag, dag: DAG, modules: Mapping[str, ModuleType]) -> BuiltDag:
    origins = {
        task_id: replace(origin, detached=_detached(dag.task_dict[task_id], modules))
        for task_id, origin in built.tasks.items()
    }
    return replace(built, tasks=origins)


def _detached(task: Any, modules: Mapping[str, ModuleType]) -> Detached:
    record = task._leo
    facts = (task.operator_class if isinstance(task, MappedOperator) else type(task))._leo_facts
    found = Detached(
        own_parameters=frozenset(facts.parameters if facts else ()),
        needs_dag_file=session.changed_process or record.needs_source,
    )
    if "python_callable" not in record.given:
        return found
    function = record.given["python_callable"]
    interrupted = not any(name.startswith(DAG_MODULE_PREFIX) for name in modules)
    found = replace(found, parameters=_parameters(function), interrupted=interrupted)
    for module, name, holder in _holders(function, record.decorator == "task.bash", modules):
        in_dag_file = module.startswith(DAG_MODULE_PREFIX)
        carried = as_collection(holder.kwargs.get("on_failure_callback")) if holder is not function else []
        given = as_collection(vars(task).get("on_failure_callback"))
        return replace(
            found,
            attribute=(module.removeprefix(DAG_MODULE_PREFIX), name),
            in_dag_file=in_dag_file,
            finds_callback=list(map(id, carried)) == list(map(id, given)) if carried else in_dag_file,
        )
    return found


def _holders(function: Any, bash: bool, modules: Mapping[str, ModuleType]) -> Iterator[tuple[str, str, Any]]:
    """The DAG file first, and in a module the function's own name first."""
    own_name = function.__name__ if inspect.isfunction(function) else None
    for module in sorted(modules, key=lambda name: (not name.startswith(DAG_MODULE_PREFIX), name)):
        for name, value in sorted(vars(modules[module]).items(), key=lambda pair: pair[0] != own_name):
            if issubclass(type(value), TaskDecorator):
                runs_bash = vars(value._kind).get("_leo_decorator") == "task.bash"
                if value.function is function and runs_bash == bash:
                    yield module, name, value
            elif value is function and not bash:
                yield module, name, value


def _parameters(function: Any) -> tuple[tuple[str, str], ...] | None:
    if isinstance(function, Decorated):
        function = function.__wrapped__
    if not isinstance(function, RuntimeValue):
        with contextlib.suppress(TypeError, ValueError):
            return tuple((one.name, one.kind.name) for one in inspect.signature(function).parameters.values())
    return None
