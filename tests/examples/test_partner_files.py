import json

TOTALS = {"acme": 110, "globex": 220, "initech": 330}


def test_rescheduled_sensors_leave_the_only_slot_to_the_task_that_they_wait_for(example, run):
    project = example("partner_files")
    tasks = run("--slots", "1").json["tasks"]

    assert {task["state"] for task in tasks.values()} == {"success"}
    assert all(tasks[f"wait_for_{partner}"]["path"] == "native" for partner in TOTALS)
    assert json.loads((project / "data/2025-03-01/totals.json").read_text()) == TOTALS
