import sys

import pytest

EARLIER_SYNC = "2025-01-01T00:00:00Z"


@pytest.fixture(autouse=True)
def dag(example, serve, port):
    project = example("fivetran_sync", ports={5066: port})
    serve(sys.executable, project / "stand_in.py", port)
    return project / "dag.py"


def test_the_hand_off_catches_a_sync_that_has_ended_and_slow_syncs_are_deferred(run):
    finished = run()
    tasks = finished.json["tasks"]

    assert {task["state"] for task in tasks.values()} == {"success"}
    assert tasks["start_crm"]["xcom"]["return_value"] == EARLIER_SYNC
    assert tasks["wait_for_crm"]["reschedules"] == 0
    assert "wait_for_billing: deferred" in finished.stderr and "sync_ads: deferred" in finished.stderr
    # Only the trigger's event holds the time of the new sync.
    assert tasks["sync_ads"]["xcom"]["return_value"] > EARLIER_SYNC


@pytest.mark.long
def test_without_the_hand_off_that_sync_is_missed(run):
    finished = run("--conf", '{"hand_off": false}', status=1)
    tasks = finished.json["tasks"]

    assert [task_id for task_id, task in tasks.items() if task["state"] != "success"] == ["wait_for_crm"]
    assert tasks["wait_for_crm"]["reschedules"] >= 1
    assert "AirflowSensorTimeout" in finished.stderr


@pytest.mark.long
def test_the_hand_off_also_catches_it_in_the_default_mode(dag, run):
    dag.write_text(dag.read_text().replace(", deferrable=False", "").replace("deferrable=False,", ""))
    assert "deferrable" not in dag.read_text()
    assert {task["state"] for task in run().json["tasks"].values()} == {"success"}
