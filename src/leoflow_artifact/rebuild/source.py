"""Imports a DAG file as Airflow does."""

from __future__ import annotations

import importlib.util
import os
import sys
from typing import Any

from airflow import sdk
from airflow.sdk.definitions._internal.contextmanager import DagContext

from leoflow_artifact import archives


def import_dags(path: str) -> dict[str, Any]:
    """By id. If Airflow is itself parsing a file meanwhile, it sees none of them."""
    # Airflow's own kind of name, by which its virtualenv operators recognise a DAG file's module.
    from airflow.utils.file import get_unique_dag_module_name

    name = get_unique_dag_module_name(path)
    if archives.holder_of(path):
        name = os.path.basename(path).removesuffix(".py")
    spec = importlib.util.spec_from_file_location(name, path, loader=archives.loader_for(name, path))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    outer = DagContext.current_autoregister_module_name
    DagContext.current_autoregister_module_name = name
    try:
        spec.loader.exec_module(module)
        found = [dag for dag, _ in DagContext.autoregistered_dags]
    finally:
        DagContext.current_autoregister_module_name = outer
        DagContext.autoregistered_dags.clear()
    return {dag.dag_id: dag for dag in [*found, *vars(module).values()] if isinstance(dag, sdk.DAG)}
