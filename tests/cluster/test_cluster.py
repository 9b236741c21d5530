"""A bundle on a stock Airflow with Celery workers. It is one test because the cluster is costly to start."""

import shutil
from pathlib import Path

from cluster.rest_api import Api
from cluster.services import WORKERS

PROJECT = Path(__file__).with_name("project")
TOP_LEVEL_RAN = "The top level of a DAG file ran."


def test_a_bundle_runs_survives_a_lost_worker_and_is_replaced(cluster, leoflow, tmp_path):
    def deploy():
        finished = leoflow("bundle", "-o", cluster.dags)
        assert finished.status == 0, finished.stdout + finished.stderr

    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    deploy()
    cluster.start()
    api = Api(cluster)
    cluster.wait_for("the API server", api.log_in)

    unpause_the_dags(cluster, api)
    release_the_sensors(cluster, api)
    kill_a_worker_in_the_middle(cluster, api)
    check_the_first_report(cluster, api)
    change_the_report(tmp_path / "dags/report.py")
    deploy()
    check_the_changed_report(cluster, api)
    check_what_the_ui_shows(api, tmp_path)
    check_that_only_workers_ran_the_source(cluster)


def unpause_the_dags(cluster, api):
    cluster.wait_for("both DAGs to be parsed", lambda: api.dag_ids() == {"orders", "report"})
    for dag_id in ("report", "orders"):
        api.call("PATCH", f"dags/{dag_id}", {"is_paused": False})


def release_the_sensors(cluster, api):
    """Each gets its file only after it has given up its worker."""
    cluster.wait_for("a reschedule", lambda: api.state("orders", "rescheduled") == "up_for_reschedule")
    (cluster.gates / "rates").touch()
    cluster.wait_for("a deferral", lambda: api.state("orders", "deferred") == "deferred")
    (cluster.gates / "stock").touch()


def kill_a_worker_in_the_middle(cluster, api):
    def both_hold_a_task():
        api.instances("orders")
        return all((cluster.gates / f"held_on_{name}").exists() for name in WORKERS)

    lost, survivor = WORKERS
    cluster.wait_for("a mapped task on each worker", both_hold_a_task)
    cluster.kill(lost)
    (cluster.gates / "go_on").touch()
    [run] = cluster.wait_for("the run to end without one worker", lambda: api.successful_runs("orders"))

    assert run["run_type"] == "scheduled"
    assert sorted((one["task_id"], one["state"], one["try_number"]) for one in api.instances("orders")) == [
        ("add_tax", "success", 1),
        ("add_tax", "success", 2),
        ("deferred", "success", 1),
        ("query", "success", 1),
        ("rescheduled", "success", 1),
        ("total", "success", 1),
    ]
    assert api.result(run, "add_tax", 0) == {"region": "north", "cents": 2200, "worker": survivor}
    assert api.result(run, "add_tax", 1) == {"region": "south", "cents": 4950, "worker": survivor}
    assert api.result(run, "total") == 7150


def check_the_first_report(cluster, api):
    [run] = cluster.wait_for("the asset to start the report", lambda: api.successful_runs("report"))
    assert run["run_type"] == "asset_triggered"
    assert api.result(run, "headline") == "7150 cents"
    # The one slot that is left ran the report, so the callback of `total` has ended.
    assert (cluster.gates / "announced").read_text() == "total"


def change_the_report(path):
    """Changes both a function's body and the DAG's shape."""
    source = path.read_text()
    source = source.replace("{cents} cents", "{cents / 100:.2f} euros")
    source = source.replace("with DAG(", "@task\ndef shout(text):\n    return text.upper()\n\n\nwith DAG(")
    path.write_text(source.replace("    headline()", "    shout(headline())"))


def check_the_changed_report(cluster, api):
    cluster.wait_for("the changed bundle to be parsed", lambda: "shout" in api.operators("report"))
    [asset] = api.get("assets")["assets"]
    api.call("POST", "assets/events", {"asset_id": asset["id"], "extra": {"cents": 990}})
    [run] = cluster.wait_for("the changed report", lambda: api.successful_runs("report")[1:])

    assert api.result(run, "shout") == "9.90 EUROS"
    assert [version["version_number"] for version in run["dag_versions"]] == [2]
    # Neither parsing again nor another DAG's change makes a new version.
    assert api.get("dags/orders/dagVersions")["total_entries"] == 1


def check_what_the_ui_shows(api, project):
    assert api.operators("orders") == {
        "add_tax": "@task",
        "deferred": "FileSensor",
        "query": "SQLExecuteQueryOperator",
        "rescheduled": "FileSensor",
        "total": "@task",
    }
    for dag_id in ("orders", "report"):
        assert (project / f"dags/{dag_id}.py").read_text() in api.get(f"dagSources/{dag_id}")["content"]


def check_that_only_workers_ran_the_source(cluster):
    def text_of(pattern):
        return "".join(path.read_text() for path in cluster.home.glob(pattern))

    assert TOP_LEVEL_RAN in text_of("logs/dag_id=orders/**/*.log")
    parsing = text_of("logs/dag_processor/**/*.log")
    assert "Filling up the DagBag" in parsing
    assert TOP_LEVEL_RAN not in parsing
    for name in ("dag_processor", "scheduler", "api_server", "triggerer"):
        assert TOP_LEVEL_RAN not in text_of(f"{name}.log")
