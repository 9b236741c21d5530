"""What leoflow.yaml adds to a document. The control plane's CLI adds the same again, to no further effect."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.core.schema import validator
from leoflow_compiler.project.config.model import Config, pointer
from leoflow_compiler.targets.format_1.refusals import Refusal, Refusals

_OF_DAG = ("owner", "tags", "connections", "variables", "staging", "alerts", "min_idle_workers")
_OF_TASK = ("env", "connections", "variables", "resources", "execution")
_TRIES = ("retries", "retry_delay_seconds", "execution_timeout_seconds")


def of_dag(config: Config) -> dict[str, Json]:
    return _filled(vars(config), _OF_DAG)


def default_args(dag: Dag, config: Config) -> dict[str, Json]:
    """The tasks hold these already. One that a task turns off must not come back as a default."""
    return {
        key: config.defaults[key]
        for key in _TRIES
        if key in config.defaults and all(getattr(task, key) is not None for task in dag.tasks)
    }


def of_task(own: Mapping[str, Json], config: Config) -> dict[str, Json]:
    """`own` is the task's entry under `tasks`. A block of its own replaces the default whole."""
    entry = _filled(own, _OF_TASK)
    if "resources" not in entry and (resources := config.defaults.get("resources")):
        entry["resources"] = {"requests": resources, "limits": resources}
    execution = entry.get("execution", {})
    if not execution.get("node_selector") and (selector := config.defaults.get("node_selector")):
        entry["execution"] = {**execution, "node_selector": selector}
    return entry


def refuse_misfits(config: Config, refusals: Refusals) -> None:
    """leoflow.yaml's schema leaves the insides of these keys open, as other targets have no use for them."""
    tasks = [
        {"task_id": "any", "type": "bash", "entrypoint": "true", **_filled(own, _OF_TASK)}
        for own in (*config.tasks.values(), {})
    ]
    document: dict[str, Json] = {"schema_version": "1.0", "dag_id": "any", "dag_version": "", "image": ""}
    document |= {"tasks": tasks, "default_args": _filled(config.defaults, _TRIES), **of_dag(config)}
    for error in validator("dag-1.0").iter_errors(document):
        path = list(error.instance_path)
        if path[0] == "tasks":
            path[1] = list(config.tasks)[int(path[1])]
        elif path[0] == "default_args":
            path[0] = "defaults"
        problem = f"`{'.'.join(map(str, path))}` doesn't fit: {error.message}"
        way_out = "write it as schemas/dag-1.0.schema.json describes"
        refusals.add(Refusal(_nearest_span(config, path), problem, way_out))


def _nearest_span(config: Config, path: Sequence[str | int]) -> Span:
    return config.span_of(*path) if pointer(path) in config.spans else _nearest_span(config, path[:-1])


def _filled(held: Mapping[str, Json], keys: Sequence[str]) -> dict[str, Json]:
    return {
        key: list(dict.fromkeys(held[key])) if isinstance(held[key], list | tuple) else held[key]
        for key in keys
        if held.get(key)
    }
