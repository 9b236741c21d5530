"""A project's timetables and priority strategies, which Airflow stores only if a plugin lists them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from leoflow_compiler.loading.outcome import Job
from leoflow_shim.api.dag import DAG
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import DAG_MODULE_PREFIX, session
from leoflow_shim.symbolic.readings import collecting
from leoflow_shim.symbolic.value import RuntimeValue

_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")


def check_registrations(dag: DAG, job: Job) -> None:
    _check(vars(dag.timetable).get("given"), "timetables", dag._leo_place, job)
    for task in dag.tasks:
        _check(vars(task).get("weight_rule"), "priority_weight_strategies", task._leo_place, job)


def _check(value: object, plugin_list: str, place: Place, job: Job) -> None:
    kind = type(value)
    if isinstance(value, RuntimeValue):
        kind = value._leo.of_class
    if kind is None or isinstance(value, str) or kind.__module__ not in session.module_names:
        return
    # Airflow gives a DAG file's module a name by which no plugin can import it.
    if not kind.__module__.startswith(DAG_MODULE_PREFIX) and _may_be_registered(plugin_list, job):
        return
    message = f"Airflow can't store this DAG: no plugin registers `{kind.__name__}`"
    help = f"define it under `plugins/`, and list it in the `{plugin_list}` of an AirflowPlugin there"
    session.error("invalid-argument", message, help, place)


def _may_be_registered(plugin_list: str, job: Job) -> bool:
    with collecting():
        for name in _PACKAGING:
            if "airflow.plugins" in _text(Path(job.root, name)):
                return True
        for file in _plugin_files(job):
            text = _text(file)
            if "AirflowPlugin" in text and plugin_list in text:
                return True
    return False


def _plugin_files(job: Job) -> Iterator[Path]:
    for root in map(Path, job.import_roots):
        if root.name == "plugins":
            yield from sorted(root.rglob("*.py"))


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""
