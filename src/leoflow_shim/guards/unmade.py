"""Calls into packages that aren't imported, and whether such a call may be building part of a DAG."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from leoflow_shim.api.context import scope
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.wiring import Node
from leoflow_shim.core.findings import Stop
from leoflow_shim.core.places import Place
from leoflow_shim.core.problems import blame_package
from leoflow_shim.core.session import session
from leoflow_shim.guards import provider_helpers
from leoflow_shim.guards.handover import hand_over
from leoflow_shim.guards.library import is_logging
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import holds
from leoflow_shim.symbolic.decorated import REAL_IMPORTS_HELP
from leoflow_shim.symbolic.outcomes import may_raise
from leoflow_shim.symbolic.state import ValueState
from leoflow_shim.symbolic.text import call_text
from leoflow_shim.symbolic.value import RuntimeValue, unknown

GENERATORS = frozenset({"gusty", "dagfactory", "cosmos", "airflow_declarative", "boundary_layer"})
# What these modules define keeps its arguments as they are.
_ONLY_HOLDING = tuple(
    f"airflow.sdk.definitions.{name}." for name in ("deadline", "callback", "timetables", "partition_mappers")
)


def is_class_name(name: str) -> bool:
    return name.lstrip("_")[:1].isupper() and not name.isupper()


def unmade_call(
    path: str,
    sources: frozenset[Source],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    of_class: Any = None,
) -> RuntimeValue:
    refuse_structure(path, args, kwargs)
    name = path.rpartition(".")[2]
    result = unknown(call_text(path, args, kwargs), min(sources), args, kwargs)
    state = result._leo
    state.instance, state.attribute, state.of_class = is_class_name(name), name, of_class
    may_raise(path)
    if not is_logging(path):
        given = (*args, *kwargs.values())
        state.call = path, args, kwargs
        state.may_change = tuple(
            one._leo for one in given if isinstance(one, RuntimeValue) and one._leo.instance
        )
        hand_over(state, given, changes=not path.startswith(_ONLY_HOLDING))
        watch_result(state)
    if of_class is not None and not of_class._leo_airflows:
        # Its constructor may call any of its methods.
        hand_over(state, (of_class,), changes=False, trusting=True)
    elif of_class is not None:
        hand_over(ValueState(state.text, state.sources), (of_class.__init__,), changes=False, trusting=True)
    return result


def refuse_structure(path: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    given = (*args, *kwargs.values())
    name = path.rpartition(".")[2]
    if is_logging(path):
        return
    helper = provider_helpers.helper_module(path)
    generator = path.partition(".")[0] in GENERATORS and not name.endswith(("Config", "Mapping"))
    if generator or name in ("DAG", "dag"):
        reason = "generates DAGs or tasks"
    elif named := [key for key in ("dag_id", "group_id", "task_id") if key in kwargs]:
        if session.catalog.covers(path) and named != ["group_id"]:
            return
        reason = f"is given `{named[0]}=`, so it may build part of a DAG"
    elif holds(given, (DAG, Node)):
        reason = "is given a DAG or a task, so it may change the graph"
    elif helper and scope.dags:
        reason = "may build tasks"
    elif any(type(value) is dict and value.get("__builtins__") is session.builtins for value in given):
        reason = "is given `globals()`, so it may register DAGs"
    else:
        return
    help = REAL_IMPORTS_HELP
    if helper:
        help = provider_helpers.help_for(helper)
    elif path.startswith("airflow."):
        help = "build these tasks with operators and TaskGroup"
    message = f"`{path}` {reason}, and it isn't imported when compiling"
    session.stop("opaque-structure", message, help, **blame_package(helper or path.partition(".")[0]))


def package_that_may_build(state: ValueState) -> str | None:
    """The package that the value comes from, if it may know Airflow."""
    if state.text.startswith("airflow."):
        return provider_helpers.helper_module(state.text.partition("(")[0])
    for source in sorted(state.sources):
        is_airflows = source.name.startswith("airflow.")
        if source.kind == "import" and not is_airflows and not session.catalog.builds_no_tasks(source.name):
            return source.name
    return None


@dataclass(frozen=True)
class _Suspect:
    """A call that could add tasks or edges, which is likely if nothing uses its result."""

    call: ValueState
    package: str
    place: Place
    given_results: bool


_suspects: list[_Suspect] = []


def watch_result(call: ValueState) -> None:
    package = package_that_may_build(call)
    if package and (call.inside or (scope.dags and not call.instance)):
        _suspects.append(_Suspect(call, package, session.here(), bool(call.inside)))


def check_discarded(result: RuntimeValue) -> None:
    """Inside a DAG, a call that is made only for its effect may well be adding tasks."""
    if _suspects and _suspects[-1].call is result._leo:
        _refuse(_suspects[-1])
        raise Stop


def check_unused_results() -> None:
    """A result that reached neither the captured DAGs nor other code is as good as discarded."""
    for suspect in _suspects:
        if suspect.call.used:
            continue
        if suspect.given_results:
            _refuse(suspect)
            continue
        name = suspect.call.text.partition("(")[0]
        session.assumes.setdefault("calls", {}).setdefault(name, None)
        session.warn(
            "assumed-call",
            f"`{name}` isn't called when compiling; the DAG was compiled as if it adds no tasks",
            f"move the call out of the DAG, or {REAL_IMPORTS_HELP}",
            suspect.place,
            **blame_package(suspect.package),
        )


def _refuse(suspect: _Suspect) -> None:
    session.error(
        "opaque-structure",
        f"`{suspect.call.text}` may add tasks or edges, and it isn't imported when compiling",
        f"move the call out of the DAG, or {REAL_IMPORTS_HELP}",
        suspect.place,
        **blame_package(suspect.package),
    )


# For each `with` block of a run-time value that is open: how many tasks there were when it began.
_task_counts: list[int] = []


def _task_count() -> int:
    return sum(len(dag.task_dict) for dag in scope.dags)


def enter_block(manager: RuntimeValue) -> None:
    _task_counts.append(_task_count())


def leave_block(manager: RuntimeValue) -> None:
    """It may be a group, which would give the tasks inside it other ids."""
    package = package_that_may_build(manager._leo)
    if _task_counts.pop() != _task_count() and package:
        session.stop(
            "opaque-structure",
            f"tasks are built inside `with {manager._leo.text}`, which isn't imported when compiling",
            REAL_IMPORTS_HELP,
            **blame_package(package),
        )
