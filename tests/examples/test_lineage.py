import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

ONE_TASK = """
    from airflow.sdk import DAG, task

    with DAG("flow"):
        task(lambda: 1, task_id="only")()
"""

EVERY_ENDING = """
    import os

    from airflow.sdk import DAG, task
    from airflow.sdk.exceptions import AirflowSkipException

    with DAG("flow", default_args={"retry_delay": 0}):
        @task
        def fine():
            pass

        @task(retries=1)
        def flaky(ti=None):
            assert ti.try_number == 2

        @task
        def skips():
            raise AirflowSkipException

        @task
        def broken(conn=None):
            raise ValueError(f"refused: {conn.shop.password}")

        @task
        def dies():
            os._exit(9)

        fine(), flaky(), skips(), dies()
        broken() >> fine.override(task_id="never")()
"""

FALL_BACKS = """
    from airflow.sdk import DAG, BaseOperator

    def named(name):
        from airflow.providers.openlineage.extractors import OperatorLineage
        from openlineage.client.event_v2 import Dataset

        return OperatorLineage(inputs=[Dataset("test", name)])

    class StartOnly(BaseOperator):
        def execute(self, context):
            assert not self.task_id.endswith("fails")

        def get_openlineage_facets_on_start(self):
            return named("start")

    class NoFailure(StartOnly):
        def get_openlineage_facets_on_complete(self, task_instance):
            return named("complete")

    with DAG("flow"):
        StartOnly(task_id="start_only")
        StartOnly(task_id="start_only_fails")
        NoFailure(task_id="no_failure_fails")
"""


def types_by_job(events):
    found = defaultdict(list)
    for event in events:
        found[event["job"]["name"]].append(event["eventType"])
    return found


@pytest.fixture
def endpoint():
    """A server's URL, and the path and body of each request that it has had."""
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(201)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


def test_the_run_and_each_try_start_and_end(project, run, events):
    project({"dag.py": EVERY_ENDING, "local.env": "AIRFLOW_CONN_SHOP=http://me:fake-password@shop.invalid"})
    run("--lineage", "events.jsonl", status=1)

    assert types_by_job(events()) == {
        "flow": ["START", "FAIL"],
        "flow.fine": ["START", "COMPLETE"],
        "flow.flaky": ["START", "FAIL", "START", "COMPLETE"],
        "flow.skips": ["START", "COMPLETE"],
        "flow.broken": ["START", "FAIL"],
        "flow.dies": ["START", "FAIL"],
    }
    first, *of_tasks, last = events()
    assert first["job"]["name"] == last["job"]["name"] == "flow"
    for event in of_tasks:
        parent = event["run"]["facets"]["parent"]
        assert parent["run"]["runId"] == parent["root"]["run"]["runId"] == first["run"]["runId"]
        assert (parent["job"]["namespace"], parent["job"]["name"]) == (first["job"]["namespace"], "flow")
    ids = [event["run"]["runId"] for event in events()]
    assert all(ids.count(one) == 2 for one in ids)
    assert events("flow.broken")[1]["run"]["facets"]["errorMessage"]["message"] == "refused: ***"
    assert "fake-password" not in json.dumps(events())


def test_a_waiting_task_that_the_run_abandons_is_ended(project, run, events):
    dag = """
        from airflow.sdk import DAG, task

        with DAG("flow", fail_fast=True):
            task.sensor(lambda: False, task_id="a_wait", mode="reschedule", poke_interval=60, timeout=600)()
            task(lambda: 1 / 0, task_id="broken")()
    """
    project({"dag.py": dag})
    run("--lineage", "events.jsonl", "--slots", "1", status=1)
    assert types_by_job(events()) == {
        job: ["START", "FAIL"] for job in ("flow", "flow.a_wait", "flow.broken")
    }


def test_two_runs_of_one_date_share_no_id(project, run, events):
    project({"dag.py": ONE_TASK})
    run("--lineage", "events.jsonl")
    run("--lineage", "events.jsonl")

    ids = [event["run"]["runId"] for event in events()]
    assert len(set(ids[:4])) == len(set(ids[4:])) == 2
    assert len(set(ids)) == 4


def test_a_missing_method_falls_back_on_the_one_before(project, run, events):
    project({"dag.py": FALL_BACKS, "leoflow.yaml": "connectors: [openlineage]"})
    run("--lineage", "events.jsonl", status=1)

    def reported(task_id):
        return [(event["eventType"], event["inputs"][0]["name"]) for event in events(f"flow.{task_id}")]

    assert reported("start_only") == [("START", "start"), ("COMPLETE", "start")]
    assert reported("start_only_fails") == [("START", "start"), ("FAIL", "start")]
    assert reported("no_failure_fails") == [("START", "start"), ("FAIL", "complete")]


@pytest.mark.parametrize(
    ("path", "posted_to", "body", "ending"),
    [("", "/api/v1/lineage", "1", "COMPLETE"), ("/own/path", "/own/path", "1 / 0", "FAIL")],
)
@pytest.mark.long
def test_a_url_gets_the_events(project, run, endpoint, event_schema, path, posted_to, body, ending):
    url, received = endpoint
    project({"dag.py": ONE_TASK.replace("lambda: 1", f"lambda: {body}")})
    run("--lineage", url + path, status=int(ending == "FAIL"))

    paths, events = zip(*received, strict=True)
    assert set(paths) == {posted_to}
    assert types_by_job(events) == {"flow": ["START", ending], "flow.only": ["START", ending]}
    for event in events:
        event_schema.validate(event)


def test_a_dead_endpoint_is_tried_once_an_event_and_the_run_succeeds(project, run, port, leoflow):
    project({"dag.py": ONE_TASK})
    finished = run("--lineage", f"http://127.0.0.1:{port}")

    assert finished.json["tasks"]["only"]["xcom"] == {"return_value": 1}
    assert finished.stderr.count("OpenLineage event wasn't delivered") == 1
    log = leoflow("logs").stdout
    assert log.count("Failed to emit OpenLineage") == 4
    assert "Retrying" not in log
