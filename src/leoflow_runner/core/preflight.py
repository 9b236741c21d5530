"""What is checked and reported before any task starts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from leoflow_artifact.assumes import agrees, variable_for
from leoflow_artifact.model import Dag, Param, Task
from leoflow_artifact.values import decode, is_known, resolve_path
from leoflow_runner.core.errors import BadRequest, Refusal

_ONLY_IN_A_RANGE = ("depends_on_past", "wait_for_downstream")
_IGNORED_ARGUMENTS = ("queue", "executor", "executor_config", "run_as_user", "resources", "email", "sla")
_IGNORED_OPTIONS = ("deadline", "sla_miss_callback", "max_consecutive_failed_dag_runs")


def with_assumptions(
    dag: Dag, environment: Mapping[str, str], pins: Mapping[str, Mapping[str, str]]
) -> dict[str, str]:
    """The environment, with the pins that the DAG's shape was compiled on."""
    result = dict(environment)
    for kind in ("env", "variables", "config", "connections"):
        for name, record in dag.assumes.get(kind, {}).items():
            variable = variable_for(kind, name)
            pinned = pins.get(kind, {}).get(name, pins.get("env", {}).get(variable))
            text = record if isinstance(record, str) else pinned
            if text is not None and agrees(record, text):
                result.setdefault(variable, text)
            if not agrees(record, result.get(variable)):
                raise Refusal(_contradiction(dag, variable, record, variable in result))
    return result


def _contradiction(dag: Dag, variable: str, record: object, is_set: bool) -> str:
    if record is None:
        difference = "unset, but here it is set"
    else:
        assumed = repr(record) if isinstance(record, str) else "its pinned value"
        difference = f"as {assumed}, but here it " + ("has another value" if is_set else "isn't set")
    return (
        f"the shape of `{dag.dag_id}` was compiled with {variable} {difference}; "
        "change it, or pin it under `compile:` in leoflow.yaml and compile again"
    )


def param_values(params: Mapping[str, Param], conf: Mapping[str, Any], root: str) -> dict[str, Any]:
    """Defaults that the artifact knows, under what the run was given."""
    known = {
        name: param.default[0]
        for name, param in params.items()
        if param.default and is_known(param.default[0])
    }
    return {
        name: decode(value, lambda _, path: resolve_path(root, path)) for name, value in known.items()
    } | dict(conf)


def check_conf(dag: Dag, tasks: list[Task], conf: Mapping[str, Any], root: str) -> None:
    for params in [dag.params, *(task.params for task in tasks if task.params)]:
        values = param_values(params, conf, root)
        for name, param in params.items():
            if name not in conf and not param.default:
                raise BadRequest(f"the param `{name}` has no default; give it: --conf '{{\"{name}\": ...}}'")
            if name in values and param.schema and is_known(param.schema):
                import jsonschema

                schema = decode(
                    param.schema, lambda tag, held: resolve_path(root, held) if tag == "$path" else held
                )
                try:
                    jsonschema.validate(values[name], schema, format_checker=jsonschema.FormatChecker())
                except (jsonschema.ValidationError, jsonschema.SchemaError) as error:
                    raise BadRequest(
                        f"the param `{name}` is invalid: {error.message}; fix it with --conf"
                    ) from None


def check_pools(tasks: list[Task], sizes: Mapping[str, int]) -> None:
    for task in tasks:
        if 0 <= sizes.get(task.pool, -1) < task.pool_slots:
            raise BadRequest(
                f"`{task.task_id}` takes {task.pool_slots} slots, more than the pool `{task.pool}` has"
            )


def ignored_settings(
    dag: Dag, tasks: list[Task], pool_sizes: Mapping[str, int], in_range: bool
) -> Iterator[str]:
    for name in (*_ONLY_IN_A_RANGE, *_IGNORED_ARGUMENTS):
        setting = [task for task in tasks if task.args.get(name)]
        if in_range and name in _ONLY_IN_A_RANGE:
            setting = [task for task in setting if task.args[name] is not True]
        if ids := [task.task_id for task in setting]:
            more = f" and {len(ids) - 3} more" if len(ids) > 3 else ""
            yield f"A local run ignores `{name}`, which is set on {', '.join(ids[:3])}{more}."
    for task in tasks:
        if task.skips and any(group.mapping for group in dag.groups_of(task)):
            yield f"`{task.task_id}` is in a mapped group, where it skips no task, as in Airflow 3.3."
    for name in _IGNORED_OPTIONS:
        if name in dag.options:
            yield f"A local run ignores the DAG's `{name}`."
    for pool in sorted({task.pool for task in tasks} - pool_sizes.keys()):
        yield f"The pool `{pool}` has no size under `pools:` in leoflow.yaml, so it sets no limit."
