"""Runs under real Airflow: parses a deployed bundle as the DAG processor and a worker do, and prints JSON."""

import json
import os
import shutil
import sys
from pathlib import Path

from serializer import in_child, warm_up


def bag_of(request):
    from airflow.dag_processing.dagbag import BundleDagBag

    bundle = Path(request["bundle"])
    return BundleDagBag(dag_folder=bundle / request.get("file", ""), bundle_path=bundle)


def parse(request):
    bag = bag_of(request)
    files = {
        dag_id: [dag.relative_fileloc, Path(dag.fileloc).read_text()] for dag_id, dag in bag.dags.items()
    }
    return {"files": files, "errors": bag.import_errors, "imported": "helpers" in sys.modules}


def work(request):
    os.environ["_AIRFLOW_PARSING_CONTEXT_DAG_ID"] = request["file"].removesuffix(".dag.py")
    os.environ["_AIRFLOW_PARSING_CONTEXT_TASK_ID"] = request["task"]
    (dag,) = bag_of(request).dags.values()
    operator = dag.task_dict[request["task"]]
    try:
        result = operator.execute({})
    except Exception as error:
        result = f"{type(error).__name__}: {error}"
    return {"result": result, "imported": "helpers" in sys.modules}


def call_back(request):
    dag = bag_of(request).dags["orders"]
    context = {"dag": dag}
    dag.on_failure_callback(context)
    return {"alerted": context.get("alerted")}


def main():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    warm_up()
    answers = {}
    for name, case in json.load(sys.stdin).items():
        copy = shutil.copytree(sys.argv[1], Path(sys.argv[2], name))
        for path, (old, new) in case.get("edits", {}).items():
            (copy / path).write_text((copy / path).read_text().replace(old, new))
        request = {"bundle": copy, "plugins": None, "environment": {"STAGE": "prod"}, **case}
        answers[name] = in_child(globals()[case["role"]], request)
    json.dump(answers, replies)
    replies.close()


main()
