"""Runs under real Airflow: serializes DAGs from a bundle and from their source. A line of JSON in and out."""

import contextlib
import importlib
import json
import os
import sys
import traceback
import warnings


def serialized(file, bundle):
    from airflow.dag_processing.dagbag import BundleDagBag
    from airflow.serialization.serialized_objects import DagSerialization

    bag = BundleDagBag(dag_folder=file, bundle_path=bundle, safe_mode=False, load_op_links=False)
    if bag.import_errors:
        raise ImportError(*bag.import_errors.values())
    return {dag_id: DagSerialization.to_dict(dag)["dag"] for dag_id, dag in bag.dags.items()}


def from_bundle(request):
    before, dags = set(sys.modules), {}
    for file in request["files"]:
        dags |= serialized(file, request["bundle"])
    new = {name: getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - before}
    return {"dags": dags, "imported": new}


def from_source(request):
    sys.path.insert(0, os.path.join(request["bundle"], "_leoflow", "loader"))
    from leoflow_artifact.real.imports import enter_project

    enter_project(request["root"], request["import_roots"], request["packages"], request["paths"])
    return {"dags": serialized(request["source"], request["root"])}


def in_child(function, request):
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.environ.update(request["environment"])
            if request["plugins"]:
                sys.path.append(request["plugins"])
                load_plugins(request["plugins"])
            reply = function(request)
        except BaseException:
            reply = {"error": traceback.format_exc()}
        with os.fdopen(writing, "w") as stream:
            json.dump(reply, stream, default=str)
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as stream:
        reply = json.load(stream)
    os.waitpid(child, 0)
    return reply


def load_plugins(folder):
    from airflow import plugins_manager, settings

    settings.PLUGINS_FOLDER = folder
    for value in vars(plugins_manager).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def warm_up():
    """Otherwise each child would pay for the first DAG's imports."""
    import gc

    import airflow.dag_processing.dagbag
    import airflow.providers.standard.decorators.python  # noqa: F401
    from airflow import sdk
    from airflow.serialization.serialized_objects import DagSerialization

    with sdk.DAG("warm_up", schedule=[sdk.Asset("any://where")]) as dag:
        sdk.task(lambda: None, task_id="task")()
    DagSerialization.to_dict(dag)
    gc.freeze()


def main():
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    warm_up()
    for line in sys.stdin:
        request = json.loads(line)
        ours = in_child(from_bundle, request)
        for module in request["providers"]:
            with contextlib.suppress(Exception):
                importlib.import_module(module)
        replies.write(json.dumps({"bundle": ours, "source": in_child(from_source, request)}) + "\n")


if __name__ == "__main__":
    main()
