import datetime as dt
import json
import signal
import subprocess
import sys

import pytest

from leoflow_artifact.model import Schedule
from leoflow_runner.engines.dates import plain_dates

LEDGER = """
    import datetime as dt, os, time

    from airflow.sdk import DAG, task

    with DAG("ledger", schedule="0 6 * * *", start_date=dt.datetime(2025, 1, 1), max_active_runs=2):

        @task(depends_on_past=True)
        def post(ds):
            print("posting", ds)
            while os.path.exists(f"hold-{ds}"):
                time.sleep(0.02)
            assert ds != "2025-03-02", "a bad day"
            with open("posted", "a") as file:
                print(ds, file=file)

        @task
        def free():
            pass

        post(), free()
"""
RANGE = ["dag.py", "--date", "2025-03-01", "--until", "2025-03-04"]
DAYS = ["2025-03-01", "2025-03-02", "2025-03-03", "2025-03-04"]


def test_a_failure_holds_back_later_dates_until_it_is_resumed(project, leoflow):
    folder = project({"dag.py": LEDGER})
    failed = leoflow("run", *RANGE, "--format", "json")
    runs = failed.json["runs"]
    assert failed.status == 1 and [run["state"] for run in runs] == ["success", "failed", "failed", "failed"]
    assert [run["tasks"]["post"]["tries"] for run in runs] == [1, 1, 0, 0]
    assert {run["tasks"]["free"]["state"] for run in runs} == {"success"}
    assert "`post` has `depends_on_past`, and `post` didn't succeed for 2025-03-02" in failed.stderr
    assert "ignores" not in failed.stderr

    (folder / "dag.py").write_text((folder / "dag.py").read_text().replace("2025-03-02", "never"))
    resumed = leoflow("run", "--resume", "03-02", "--format", "json")
    assert resumed.status == 0 and (folder / "posted").read_text().split() == DAYS
    assert {run["tasks"]["free"]["tries"] for run in resumed.json["runs"]} == {1}

    partial = leoflow("run", *RANGE, "--task", "free", "--format", "json").json["runs"]
    assert [list(run["tasks"]) for run in partial] == [["free"]] * 4
    assert partial[0]["run_id"] == "backfill__2025-03-01T06:00:00+00:00__2"


def test_an_interrupted_range_goes_on_and_its_log_can_be_followed(project, leoflow):
    folder = project({"dag.py": LEDGER.replace("2025-03-02", "never"), "hold-2025-03-01": ""})
    command = [sys.executable, "-P", "-m", "leoflow_compiler"]
    pipes = {"cwd": folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "run", *RANGE, "--stream"], **pipes) as running:
        try:
            assert any("/post | posting 2025-03-01" in line for line in running.stderr)
            states = [run["state"] for run in leoflow("runs", "--format", "json").json["runs"]]
            assert states == ["queued", "queued", "running", "running"]
        finally:
            running.send_signal(signal.SIGINT)
        assert "To continue: leoflow run --resume backfill__2025-03-01" in running.stderr.read()

    with subprocess.Popen([*command, "run", "--resume", "03-01"], **pipes) as resumed:
        try:
            assert any("/post: running" in line for line in resumed.stderr)
            follower = subprocess.Popen([*command, "logs", "03-01", "--follow"], **pipes)
            assert follower.stdout.readline().startswith("---")
        finally:
            (folder / "hold-2025-03-01").unlink()
        resumed.communicate()
    assert resumed.returncode == 0 and (folder / "posted").read_text().split() == DAYS
    assert "posting" in follower.stdout.read() and follower.communicate() and follower.returncode == 0


def test_airflow_is_started_once_and_gives_the_dates(project, run):
    source = """
        import os, pendulum

        from airflow.sdk import DAG, CronDataIntervalTimetable, task

        schedule = CronDataIntervalTimetable("0 6 * * *", timezone="Europe/Paris")
        with DAG("paris", schedule=schedule, start_date=pendulum.datetime(2025, 1, 1), doc_md="Daily."):

            @task(owner="data")
            def look(data_interval_end):
                from airflow.sdk.lineage import get_hook_lineage_collector

                get_hook_lineage_collector().add_output_asset(None, uri="file:///tmp/from-a-hook")
                return [os.getppid(), data_interval_end.isoformat()]

            look()
    """
    folder = project({"dag.py": source})
    finished = run("dag.py", "--date", "2025-03-29", "--until", "2025-03-30", "--lineage", "events.jsonl")
    runs = finished.json["runs"]
    assert [one["logical_date"][8:16] for one in runs] == ["29T05:00", "30T04:00"]
    hosts, ends = zip(*(one["tasks"]["look"]["xcom"]["return_value"] for one in runs), strict=True)
    assert hosts[0] == hosts[1] and [end[8:16] for end in ends] == ["30T04:00", "31T04:00"]

    events = {}
    for line in (folder / "events.jsonl").read_text().splitlines():
        event = json.loads(line)
        events.setdefault((event["job"]["name"], event["eventType"]), []).append(event)
    start, end = events["paris", "START"][0], events["paris", "COMPLETE"][0]
    assert list(start["job"]["facets"]["airflow"]["tasks"]) == ["look"]
    assert start["job"]["facets"]["documentation"]["description"] == "Daily."
    assert start["job"]["facets"]["ownership"]["owners"][0]["name"] == "data"
    assert start["run"]["facets"]["airflowDagRun"]["dagRun"]["run_type"] == "backfill"
    assert end["run"]["facets"]["airflowState"]["tasksState"] == {"look": "success"}
    of_tasks = events["paris.look", "COMPLETE"]
    assert of_tasks[0]["outputs"][0]["name"] == "/tmp/from-a-hook"
    parents = {event["run"]["facets"]["parent"]["run"]["runId"] for event in of_tasks}
    assert len(parents) == 2 and parents == {event["run"]["runId"] for event in events["paris", "START"]}


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (Schedule("cron", "@daily", timezone="UTC"), ["01T00 01T00", "02T00 02T00"]),
        (Schedule("cron", "0 6 * * *", timezone="UTC", data_intervals=True), ["01T06 02T06"]),
        (Schedule("cron", "0 0 1 1 *", timezone="UTC"), []),
    ],
)
def test_plain_dates(schedule, expected):
    first = dt.datetime(2025, 3, 1, tzinfo=dt.UTC)
    dates = plain_dates(schedule, first, first + dt.timedelta(days=1))
    assert [f"{date.logical_date[8:13]} {date.interval_end[8:13]}" for date in dates] == expected
