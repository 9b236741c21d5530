import json

NATIVE = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset

    orders, rates, report = Asset("orders"), Asset("rates"), Asset("report")
    for dag_id, schedule, outlets, command in [
        ("orders", None, [orders], "true"),
        ("rates", None, [rates], "true"),
        ("both", [orders, rates], [report], "true"),
        ("either", orders | rates, [], "true"),
        ("loop", [report], [orders, rates], "false"),
    ]:
        with DAG(dag_id, schedule=schedule):
            BashOperator(task_id="work", bash_command=command, outlets=outlets)
"""
WITH_EVENTS = """
    from airflow.sdk import DAG, Asset, AssetAlias, task

    orders, latest = Asset("s3://shop/orders"), AssetAlias("latest")

    with DAG("producer"):

        @task(outlets=[orders, latest])
        def write(outlet_events):
            outlet_events[orders].extra = {"rows": 3}
            outlet_events[latest].add(Asset("s3://shop/today"), extra={"rows": 4})

        write()

    with DAG("consumer", schedule=[orders, latest]):

        @task(inlets=[orders])
        def read(triggering_asset_events, inlet_events, dag_run):
            (event,) = triggering_asset_events[orders]
            aliased = triggering_asset_events[latest][0]
            return [event.extra, event.source_task_id, aliased.extra, inlet_events[orders][-1].extra]

        read()
"""


def started(finished):
    return sorted((run["dag_id"], run["state"]) for run in finished.json.get("triggered", []))


def test_conditions_chains_and_cycles(project, leoflow):
    folder = project({"dag.py": NATIVE})
    first = leoflow("run", "dag.py", "--dag", "orders", "--format", "json")
    assert first.json["would_start"] == ["either"] and not started(first)
    assert "would start either; add --follow-assets" in first.stderr
    assert "`both` still waits for `rates`." in first.stderr

    second = leoflow("run", "dag.py", "--dag", "rates", "--follow-assets", "--format", "json")
    assert started(second) == [("both", "success"), ("either", "success"), ("loop", "failed")]
    assert second.status == 1

    (folder / "dag.py").write_text((folder / "dag.py").read_text().replace('"false"', '"true"'))
    third = leoflow("run", "dag.py", "--dag", "loop", "--follow-assets", "--format", "json")
    assert started(third) == [("both", "success"), ("either", "success")]
    assert third.status == 0 and "`loop` isn't started again" in third.stderr


def test_a_consumer_gets_the_events(project, run, tasks_of):
    folder = project({"dag.py": WITH_EVENTS})
    finished = run("dag.py", "--dag", "producer", "--follow-assets", "--lineage", "events.jsonl")
    assert started(finished) == [("consumer", "success")], finished.stderr
    assert tasks_of()["read"]["xcom"]["return_value"] == [{"rows": 3}, "write", {"rows": 4}, {"rows": 3}]

    runs = {}
    for line in (folder / "events.jsonl").read_text().splitlines():
        event = json.loads(line)
        runs[event["job"]["name"], event["eventType"]] = event["run"]
    assert "jobDependencies" not in runs["producer", "START"]["facets"]
    for kind in ("START", "COMPLETE"):
        (upstream,) = runs["consumer", kind]["facets"]["jobDependencies"]["upstream"]
        assert upstream["job"]["name"] == "producer.write"
        assert upstream["run"]["runId"] == runs["producer.write", "COMPLETE"]["runId"]
        extras = [event["asset_event_extra"] for event in upstream["airflow"]["asset_events"]]
        assert extras == [{"rows": 3}, {"rows": 4}]
