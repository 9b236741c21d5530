"""Runs under real Airflow for `leoflow verify`: loads each file that it is sent, and compares."""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import traceback
import warnings
from typing import Any

from leoflow_artifact import archives
from leoflow_artifact.document import from_document
from leoflow_artifact.real.compare import differences
from leoflow_artifact.real.imports import enter_project
from leoflow_artifact.real.plugins import Plugins
from leoflow_artifact.real.recorder import record_arguments
from leoflow_artifact.real.storing import database_for_loading, storing_error, warm_up
from leoflow_artifact.real.versions import asset_class, defined_in

_wanted_members: set[str] = set()


def main() -> None:
    """A line of JSON in, a line out. Each file gets a fork of its own, as in Airflow's DAG processor."""
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    import airflow

    _dag_bag_class()
    plugins = Plugins()
    warm_up()
    record_arguments()
    replies.write(json.dumps({"airflow": airflow.__version__}) + "\n")
    for line in requests:
        request = json.loads(line)
        _import_ahead(request["providers"])
        if '"$asset"' in line:
            _load_asset_schemes()
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            try:
                with os.fdopen(writing, "w") as stream:
                    stream.write(json.dumps(_answer(request, plugins)))
            finally:
                os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as stream:
            reply = stream.read()
        os.waitpid(child, 0)
        replies.write((reply or json.dumps({"error": "the file ended Airflow's process"})) + "\n")


def _import_ahead(modules: list[str]) -> None:
    """Providers take seconds to import, so that is done once for all files."""
    for name in modules:
        try:
            importlib.import_module(name)
        except Exception:
            continue


def _load_asset_schemes() -> None:
    """The first URI with a scheme makes Airflow import from each provider, so that is done once too."""
    with contextlib.suppress(Exception):
        asset_class()("any://where")


def _dag_bag_class() -> Any:
    return defined_in("DagBag", "airflow.dag_processing.dagbag", "airflow.models.dagbag")


def _bag_of(file: str) -> Any:
    archive = archives.holder_of(file)
    if archive:
        # Airflow loads an archive whole, but lets a setting choose among its files.
        os.environ["AIRFLOW__CORE__MIGHT_CONTAIN_DAG_CALLABLE"] = f"{__name__}.is_wanted"
        _wanted_members.add(os.path.basename(file))
    bag = _dag_bag_class()(dag_folder=archive or file, safe_mode=False, collect_dags=False)
    bag.process_file(archive or file, safe_mode=bool(archive))
    return bag


def is_wanted(file_path: str, zip_file: object = None) -> bool:
    return zip_file is None or file_path in _wanted_members


def _answer(request: dict[str, Any], plugins: Plugins) -> dict[str, Any]:
    try:
        os.environ.update(request["environment"])
        enter_project(request["root"], request["import_roots"], request["packages"], request["paths"])
        if request["plugins"]:
            plugins.load_from(request["plugins"])
        with database_for_loading():
            bag = _bag_of(request["file"])
        if bag.import_errors:
            return {"error": next(iter(bag.import_errors.values())).strip()}
        if error := storing_error(bag.dags.values()):
            return {"error": error}
        compiled = [from_document(document) for document in request["artifacts"]]
        found = {
            dag.dag_id: differences(dag, bag.dags[dag.dag_id], request["root"])
            for dag in compiled
            if dag.dag_id in bag.dags
        }
        return {"dag_ids": sorted(bag.dags), "differences": found}
    except Exception:
        return {"crash": traceback.format_exc()}
