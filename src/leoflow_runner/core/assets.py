"""Which of a DAG's assets Airflow would leave inactive."""

from __future__ import annotations

from leoflow_artifact.model import Dag
from leoflow_artifact.values import payloads


def inactive_assets(dag: Dag) -> dict[str, list[dict[str, str]]]:
    """By task, its inlets and outlets whose name or URI an earlier asset has taken. Such a task fails."""
    uri_by_name: dict[str, str] = {}
    name_by_uri: dict[str, str] = {}
    uses = [("", dag.schedule.assets)]
    for task in dag.tasks:
        uses.append((task.task_id, [task.args.get("inlets"), task.args.get("outlets")]))

    inactive: dict[str, list[dict[str, str]]] = {}
    for task_id, value in uses:
        for asset in payloads(value, "$asset"):
            name, uri = asset["name"], asset["uri"]
            if not (isinstance(name, str) and isinstance(uri, str)):
                continue
            if uri_by_name.get(name, uri) == uri and name_by_uri.get(uri, name) == name:
                uri_by_name[name], name_by_uri[uri] = uri, name
            elif task_id:
                inactive.setdefault(task_id, []).append({"name": name, "uri": uri, "type": "Asset"})
    return inactive
