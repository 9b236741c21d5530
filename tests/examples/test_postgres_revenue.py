import pytest

from servers import postgres_server


@pytest.fixture
def postgres(port):
    with postgres_server(port):
        yield


def test_a_templated_file_gives_rows_and_the_lineage_of_its_tables(postgres, port, example, run, events):
    project = example("postgres_revenue", ports={5544: port})
    tasks = run("--lineage", "events.jsonl").json["tasks"]

    assert tasks["total"]["xcom"]["return_value"] == [["north", 2000], ["south", 4500]]
    assert tasks["best_region"]["xcom"] == {"return_value": "south"}
    start, complete = events("postgres_revenue.total")
    assert (start["eventType"], complete["eventType"]) == ("START", "COMPLETE")
    assert "WHERE day = '2025-03-01'" in complete["job"]["facets"]["sql"]["query"]
    [source], [target] = complete["inputs"], complete["outputs"]
    assert (source["name"], target["name"]) == ("postgres.public.orders", "postgres.public.revenue")
    assert source["namespace"] == target["namespace"] == f"postgres://127.0.0.1:{port}"
    assert [field["name"] for field in target["facets"]["schema"]["fields"]] == ["day", "region", "cents"]
    assert "fake-password" not in (project / "events.jsonl").read_text()
