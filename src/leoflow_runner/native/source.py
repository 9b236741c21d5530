"""Imports the DAG file against the shim, with real values, and compares it with the artifact."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from leoflow_artifact import archives
from leoflow_artifact.airflow.airflow2 import table
from leoflow_artifact.airflow.settings import ALL_SETTINGS
from leoflow_artifact.model import Dag
from leoflow_artifact.real.compare_models import model_differences
from leoflow_runner.core import mismatch
from leoflow_runner.core.old_dates import days_ago
from leoflow_runner.native import NeedsAirflow, secrets
from leoflow_runner.native.errors import is_airflows
from leoflow_runner.native.imports import Finder
from leoflow_runner.native.link import get_current_context
from leoflow_shim.api.context import scope
from leoflow_shim.api.dag import DAG
from leoflow_shim.core.findings import Stop
from leoflow_shim.core.session import DAG_MODULE_PREFIX, session
from leoflow_shim.imports import modules
from leoflow_shim.symbolic.state import ValueState
from leoflow_shim.symbolic.value import RuntimeValue

# Makes the model of one of the shim's DAGs. It is given the project's root and the artifact's DAG too.
Describe = Callable[[DAG, str, Dag], Dag]

_WORKING = {
    "airflow.sdk.definitions.variable.Variable": secrets.Variable,
    "airflow.models.variable.Variable": secrets.ModelVariable,
    "airflow.sdk.definitions.connection.Connection": secrets.Connection,
    "airflow.sdk.bases.hook.BaseHook": secrets.BaseHook,
    "airflow.sdk.definitions.context.get_current_context": get_current_context,
    "airflow.providers.standard.operators.python.get_current_context": get_current_context,
    table.DAYS_AGO: days_ago,
}


class LoadedSource(NamedTuple):
    """A DAG as its file builds it with real values, known to match the artifact."""

    # With the values that were unknown when compiling.
    model: Dag
    dag: DAG

    def argument(self, task_id: str, name: str) -> Any:
        return getattr(self.dag.task_dict[task_id], name)


def load_source(stored: Dag, root: str, describe: Describe) -> LoadedSource:
    path = mismatch.source_path(stored, root)
    if stored.assumes.get("imports"):
        raise NeedsAirflow("its file asks which packages are installed")
    if stored.assumes.get("config", {}).keys() & ALL_SETTINGS:
        raise NeedsAirflow("its defaults come from Airflow's settings")
    finder = Finder([os.path.abspath(folder) for folder in stored.import_roots], list(stored.packages))
    _go_live(path, root, finder)
    try:
        found = {dag.dag_id: dag for dag in _import(path)}
        live = describe(found[stored.dag_id], root, stored) if stored.dag_id in found else None
    except (Exception, SystemExit, Stop) as error:
        if not finder.obstacles and _is_for_lack_of_a_setting(error):
            raise mismatch.unloadable(path, error) from error
        raise NeedsAirflow(next(iter(finder.obstacles), "its file doesn't load without Airflow")) from error
    if finder.obstacles or any(finding.severity == "error" for finding in session.findings):
        raise NeedsAirflow(next(iter(finder.obstacles), "its file doesn't load without Airflow"))
    if live is None:
        raise mismatch.undefined(stored)
    if changes := list(model_differences(stored, live, root)):
        raise mismatch.changed(stored, changes)
    return LoadedSource(live, found[stored.dag_id])


def _go_live(path: str, root: str, finder: Finder) -> None:
    session.file, session.root = path, root
    modules.working.update(_WORKING)
    sys.meta_path.insert(0, finder)
    sys.dont_write_bytecode = True
    plain_init = RuntimeValue.__init__

    def init(value: RuntimeValue, state: ValueState) -> None:
        """Any other run-time value stops the import when it is needed; one of these would pass for unset."""
        if any(source.assumable for source in state.sources):
            finder.obstacles.append(f"its file uses `{state.text}`")
        plain_init(value, state)

    RuntimeValue.__init__ = init  # type: ignore[method-assign, assignment]


def _airflows_module_name(path: str, stem: str) -> str:
    if archives.holder_of(path):
        return stem
    digest = hashlib.sha1(os.fsencode(path), usedforsecurity=False).hexdigest()
    return f"unusual_prefix_{digest}_{stem.replace('.', '_').replace('-', '_')}"


def _import(path: str) -> list[DAG]:
    stem = os.path.basename(path).removesuffix(".py")
    name = _airflows_module_name(path, stem)
    session.compiled_names[name] = DAG_MODULE_PREFIX + stem
    spec = importlib.util.spec_from_file_location(name, path, loader=archives.loader_for(name, path))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return [*scope.registered.values(), *(value for value in vars(module).values() if isinstance(value, DAG))]


def _is_for_lack_of_a_setting(error: BaseException) -> bool:
    """Airflow would fail in the same way, so there is no use in starting it."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    of_environ = isinstance(error, KeyError) and trace is not None and trace.tb_frame.f_globals is vars(os)
    return of_environ or is_airflows(error, "AirflowRuntimeError", "AirflowNotFoundException")
