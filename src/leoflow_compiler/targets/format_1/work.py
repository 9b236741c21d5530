"""What a task's pod does: call a function, run a command, or build an operator."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import NamedTuple

from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json, payloads, tag_of
from leoflow_compiler.loading.outcome import TaskOrigin
from leoflow_compiler.targets.format_1 import allowed
from leoflow_compiler.targets.format_1.refusals import Refuser, Uncarried
from leoflow_compiler.targets.format_1.values import MOST_BYTES, has_template, plain, results, seconds

_CALLBACK = "on_failure_callback"
# The arguments of PythonOperator and BashOperator that may be given these values, which change nothing.
_USUAL: dict[str, tuple[Json, ...]] = {"output_encoding": ("utf-8",), "do_xcom_push": (True,)}
_OTHER_DAGS = (
    "needs Airflow's database",
    "put the work in one DAG, or wait for the other DAG's output with a sensor",
)
_CONTAINERS = ("starts a pod or container", "install the tool in the image, and run it from a BashOperator")
# By the name of a class or one of its ancestors.
_UNRUNNABLE = {
    **dict.fromkeys(["ExternalTaskSensor", "ExternalTaskMarker", "TriggerDagRunOperator"], _OTHER_DAGS),
    **dict.fromkeys(["KubernetesPodOperator", "DockerOperator", "SingularityOperator"], _CONTAINERS),
    "LatestOnlyOperator": ("needs Airflow's database", "remove it, and leave `catchup` off"),
    "HITLOperator": ("needs Airflow's web interface", "wait for the answer with a sensor"),
}


class Work(NamedTuple):
    task: Task
    origin: TaskOrigin
    dag: Dag
    # Without BaseOperator's, and still encoded.
    arguments: Mapping[str, Json]
    params: Mapping[str, Json]
    refuse: Refuser


def work_of(work: Work) -> dict[str, Json]:
    task = work.task
    if task.type == "python" or task.decorator == "task.bash":
        entry = {"type": "python", **_call(work), "params": work.params}
    elif task.type == "bash":
        entry = {"type": "bash", **_command(work), "params": work.params}
    elif task.type == "empty":
        return {"type": "bash", "entrypoint": "true"}
    elif _has_runnable_class(work):
        entry = {"type": "airflow_operator", **_operator(work)}
    else:
        return {}
    if work.origin.detached.needs_dag_file and not work.origin.detached.in_dag_file:
        problem = "it may depend on what the DAG file does as it loads, and its pod doesn't load that file"
        way_out = "set variables under `tasks.<id>.env` in leoflow.yaml, and patch nothing; or use a `@task`"
        work.refuse(work.origin.span, problem, way_out)
    for key in ("entrypoint", "call_args", "operator_args"):
        if len(json.dumps(entry.get(key))) > MOST_BYTES:
            problem = f"its arguments take more than {MOST_BYTES // 1024} KiB"
            work.refuse(work.origin.span, problem, "keep the data in a file, and pass its name")
    return {key: value for key, value in (entry | _callback(work)).items() if value != {}}


def _call(work: Work) -> dict[str, Json]:
    task, origin, dag, arguments, _, refuse = work
    _refuse_others(work, "python_callable", "op_args", "op_kwargs", "templates_dict")
    entry: dict[str, Json] = {"call_args": {}, "xcom_input": {}}
    if origin.detached.attribute is None and not origin.detached.interrupted:
        refuse(
            "python_callable",
            "its function isn't an attribute of a module, so its pod can't import it",
            "define it with `def` at the top level, outside any function, and don't reuse its name",
        )
    elif origin.detached.attribute:
        module, name = origin.detached.attribute
        entry = {"entrypoint": f"{_module(work) if origin.detached.in_dag_file else module}:{name}", **entry}
    names = [name.upper() for name, _ in origin.detached.parameters or ()]
    for name, (argument, value) in _bound(work).items():
        with refuse.carrying(name if task.decorator and name in origin.arguments else argument, name):
            if not (sources := results(value, dag)):
                entry["call_args"][name] = plain(value)
            elif names.count(name.upper()) > 1:
                raise Uncarried("a result, and another parameter differs from it only in case", "rename one")
            else:
                entry["xcom_input"][name] = sources
    if arguments.get("templates_dict") is not None:
        with refuse.carrying("templates_dict"):
            entry["call_args"]["templates_dict"] = plain(arguments["templates_dict"])
    return entry


def _bound(work: Work) -> dict[str, tuple[str, Json]]:
    """By parameter, the argument that fills it and its value. The runtime passes only named parameters."""
    positional: Json = work.arguments.get("op_args") or []
    keywords = work.arguments.get("op_kwargs") or {}
    positional = positional["$tuple"] if tag_of(positional) == "$tuple" else positional
    kinds = dict(work.origin.detached.parameters or ())
    slots = [name for name, kind in kinds.items() if kind != "KEYWORD_ONLY" and kind != "VAR_KEYWORD"]
    bound = {}
    for argument, given, kind in (("op_args", positional, list), ("op_kwargs", keywords, dict)):
        if tag_of(given) or not isinstance(given, kind):
            work.refuse(argument, f"`{argument}` isn't written out", f"write it as a {kind.__name__}")
            continue
        names = list(given) if kind is dict else [*slots, *["..."] * len(positional)]
        for name, value in zip(names, given.values() if isinstance(given, dict) else given, strict=False):
            if kinds.get(name) in ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY"):
                bound[name] = (argument, value)
                continue
            what = f"`{name}`" if kind is dict else "a positional argument"
            work.refuse(
                name if name in work.origin.arguments else argument,
                f"{what} wouldn't be passed, as the function has no parameter that takes it by name",
                "give a function of the project a parameter of its own for it, in place of `*`, `**` or `/`",
            )
    return bound


def _command(work: Work) -> dict[str, Json]:
    _refuse_others(work, "bash_command", "env", "append_env")
    entry = {}
    with work.refuse.carrying("bash_command"):
        command = work.arguments.get("bash_command")
        if any(payloads(command, "$xcom")):
            raise Uncarried("a task's result", "make that task a `@task.bash`, which runs what it returns")
        entry["entrypoint"] = plain(command)
        if not isinstance(entry["entrypoint"], str) or not entry["entrypoint"]:
            raise Uncarried("no text", "write the command as text")
    with work.refuse.carrying("env"):
        if (env := plain(work.arguments.get("env"))) is None:
            return entry
        if not isinstance(env, dict) or not all(type(v) is str and not has_template(v) for v in env.values()):
            raise Uncarried("more than fixed text", "set such variables in the command itself")
        if work.arguments.get("append_env") is not True:
            raise Uncarried("a whole environment, and a pod's can only be added to", "add `append_env=True`")
        entry["env"] = env
    return entry


def _refuse_others(work: Work, *carried: str) -> None:
    for name, value in work.arguments.items():
        pushes_none = name == "do_xcom_push" and "bash" in (work.task.decorator or work.task.type)
        unset = value in (None, [], {}, *_USUAL.get(name, ())) or (name, value) == ("append_env", False)
        if not (name in carried or name in allowed.DESCRIPTIVE_TASK_ARGUMENTS or unset or pushes_none):
            work.refuse(name, *allowed.no_place_for(name))


def _has_runnable_class(work: Work) -> bool:
    task, origin = work.task, work.origin
    names = [path.rpartition(".")[2] for path in origin.lineage]
    if found := next((_UNRUNNABLE[name] for name in names if name in _UNRUNNABLE), None):
        work.refuse(origin.span, f"{origin.operator_name} {found[0]}", found[1])
    elif task.skips:
        # Refused as such already.
        pass
    elif task.decorator:
        way_out = "use a plain `@task`, and put the packages that it needs under `dependencies`"
        work.refuse(origin.span, f"the runtime has no {origin.operator_name}", way_out)
    elif not (task.operator_class or "").startswith("airflow.providers."):
        way_out = "move what its `execute` does into a `@task`"
        work.refuse(origin.span, f"{origin.operator_name} isn't a class of an Airflow provider", way_out)
    else:
        return True
    return False


def _operator(work: Work) -> dict[str, Json]:
    task, origin, dag, arguments, params, refuse = work
    literals, inputs = {}, {}
    for name, value in arguments.items():
        with refuse.carrying(name):
            if not (sources := results(value, dag)):
                # A sensor takes a number of seconds wherever it takes a timedelta.
                waits = task.mode and name in ("timeout", "poke_interval", "max_wait")
                literals[name] = seconds(value) if waits else plain(value)
            elif name not in task.xcom_input:
                raise Uncarried("a result, and Airflow resolves none there", "use a templated argument")
            elif name != name.lower():
                raise Uncarried("a result, which only a lower-case argument gets", "pull it in a template")
            else:
                inputs[name] = sources
    skipping = [name for name in ("soft_fail", "never_fail", "skip_on_exit_code") if literals.get(name)]
    for name in skipping or ["soft_fail"] * bool(origin.waiting and origin.waiting.soft_fail):
        refuse(name, f"`{name}` would fail the task, since none can end as skipped", "turn it off")
    literals |= {"mode": task.mode} if task.mode else {}
    literals |= {"params": params} if params else {}
    return {"operator_class": task.operator_class, "operator_args": literals, "xcom_input": inputs}


def _callback(work: Work) -> dict[str, Json]:
    task, refuse = work.task, work.refuse
    if not task.args.get(_CALLBACK):
        return {}
    if task.type == "bash" or task.decorator == "task.bash":
        way_out = f"give this task `{_CALLBACK}=None`, and use `alerts` in leoflow.yaml"
        refuse(_CALLBACK, f"a bash task can't run an `{_CALLBACK}`", way_out)
    elif task.type != "python":
        return {_CALLBACK: True, "entrypoint": f"{_module(work)}:{task.task_id}"}
    elif work.origin.detached.attribute and not work.origin.detached.finds_callback:
        way_out = "set it in one place, and import the task's function into the DAG file by name"
        refuse(_CALLBACK, f"its pod would find another `{_CALLBACK}`, or none", way_out)
    return {_CALLBACK: True}


def _module(work: Work) -> str:
    """The control plane's images have the DAG file's folder on the import path."""
    name = os.path.basename(work.dag.source).removesuffix(".py")
    if "." in name or ":" in name:
        work.refuse(
            work.origin.span, f"its pod can't import `{name}`", "take `.` and `:` out of the file's name"
        )
    return name
