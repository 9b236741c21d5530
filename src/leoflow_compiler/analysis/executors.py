"""The executors that tasks name, and those that the project's pin of `[core] executor` gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact.airflow.settings import EXECUTORS
from leoflow_artifact.assumes import variable_for
from leoflow_artifact.values import Json
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.config.pins import pins_of

_CELERY = "airflow.providers.celery.executors"
_KUBERNETES = "airflow.providers.cncf.kubernetes.executors"
# By the short name that the setting may use: the class's module.
_BUILT_IN = {
    "LocalExecutor": "airflow.executors.local_executor",
    "CeleryExecutor": f"{_CELERY}.celery_executor",
    "KubernetesExecutor": f"{_KUBERNETES}.kubernetes_executor",
}
_BUILT_IN_2 = _BUILT_IN | {
    "SequentialExecutor": "airflow.executors.sequential_executor",
    "DebugExecutor": "airflow.executors.debug_executor",
    "CeleryKubernetesExecutor": f"{_CELERY}.celery_kubernetes_executor",
    "LocalKubernetesExecutor": f"{_KUBERNETES}.local_kubernetes_executor",
}


class Executors(NamedTuple):
    """Every name by which a task may ask for one: an alias, a class's name or its path."""

    shared: set[str]
    of_teams: set[str]
    # The pin comes from a file, so no message may quote it.
    is_secret: bool


def pinned_executors(config: Config) -> Executors | None:
    pins = pins_of(config)
    pin = pins["config"].get(EXECUTORS) or pins["env"].get(variable_for("config", EXECUTORS))
    if pin is None:
        return None
    executors = Executors(set(), set(), pin.from_file)
    for section in pin.text.split(";"):
        team, _, entries = section.rpartition("=")
        names = executors.of_teams if team else executors.shared
        for entry in entries.split(","):
            names.update(_names_for(entry.strip(), config.airflow_version))
    return executors


def _names_for(entry: str, airflow_version: int) -> set[str]:
    built_in = _BUILT_IN_2 if airflow_version == 2 else _BUILT_IN
    alias, _, path = entry.rpartition(":")
    if path in built_in:
        path = f"{built_in[path]}.{path}"
    return {alias, path, path.rpartition(".")[2]} - {""}


def named_executors(built: BuiltDag) -> Iterator[tuple[Json, Span]]:
    """Each task's, unless it leaves the choice to Airflow."""
    for origin in built.tasks.values():
        if origin.executor:
            yield origin.executor, origin.span_of("executor")
