"""Runs that once gave a wrong result or showed a secret, and reported success."""

import shlex
import shutil
import signal
import stat
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def sample(tmp_path):
    return lambda name: shutil.copytree(SAMPLES / name, tmp_path, dirs_exist_ok=True)


def states(finished):
    assert finished.stdout, finished.stderr
    return {task_id: task["state"] for task_id, task in finished.json["tasks"].items()}


def test_a_resumed_run_keeps_its_env_file(sample, leoflow, start_run, until):
    root = sample("resume-hint-drops-env")
    process = start_run("dag.py", "--env-file", "local.env", native=True)
    until((root / "started").exists)
    process.send_signal(signal.SIGINT)
    hint = process.communicate()[1].partition("To continue: leoflow ")[2].splitlines()[0]

    settings = (root / "local.env").read_text()
    (root / "local.env").write_text("")
    refused = leoflow(*shlex.split(hint))
    assert (refused.status, "that run had AIRFLOW_VAR_TARGET" in refused.stderr) == (2, True)

    (root / "local.env").write_text(settings)
    finished = leoflow(*shlex.split(hint), "--format", "json")
    assert finished.json["tasks"]["last"]["xcom"] == {"return_value": "scratch_table"}


def test_a_task_takes_the_xcoms_of_its_own_date(sample, run):
    sample("task-wrong-date")
    for date in ("2025-03-01", "2025-03-02"):
        run("dag.py", "--date", date, native=True)
    finished = run("dag.py", "--task", "b", "--date", "2025-03-01", native=True)
    assert (
        finished.json["tasks"]["b"]["xcom"]["return_value"] == "writing 2025-03-01 into partition 2025-03-01"
    )


def test_a_partial_run_is_no_success_of_the_dag(sample, run):
    sample("partial-run-counts-as-success")
    flags = ["dag.py", "--date", "2025-03-01", "--dag"]
    assert run(*flags, "up", native=True).status == 1
    partial = run(*flags, "up", "--task", "publish", native=True)
    assert "warning: `publish` finds no XCom `return_value` of `bad`" in partial.stderr
    assert partial.json["partial"] is True
    assert run(*flags, "down").json["tasks"]["wait"]["error"].startswith("ExternalDagFailedError")


def test_a_task_keeps_to_its_own_dates(sample, run):
    root = sample("task-dates-and-nan")
    finished = run("dag.py", "--date", "2025-03-01", native=True)
    assert states(finished) == {"retired": "removed", "not_yet": "removed", "mean": "failed"}
    assert "holds NaN" in finished.json["tasks"]["mean"]["error"]

    source = (root / "dag.py").read_text()
    (root / "dag.py").write_text(
        source.replace("    retired()\n", "").replace("    mean()", "    retired() >> mean()")
    )
    stuck = run("dag.py", "--date", "2025-03-01", native=True)
    assert (stuck.status, "`mean` can never start" in stuck.stderr) == (1, True)


@pytest.mark.parametrize("native", [True, False])
def test_keys_that_airflow_cant_use_fail(sample, run, native):
    sample("xcom-keys")
    assert states(run("dag.py", native=native)) == {"emptykey": "failed", "slashkey": "failed"}


def test_a_rule_in_a_mapped_group_is_applied_before_it_expands(sample, run):
    sample("mapped-group-rule")
    join = run("dags/grp.py").json["tasks"]["g.join"]
    assert (join["state"], "instances" in join) == ("upstream_failed", False)


@pytest.mark.parametrize("native", [True, False])
def test_all_of_airflows_names_are_masked(sample, leoflow, run, native):
    root = sample("unmasked-names")
    source = (root / "dag.py").read_text()
    (root / "dag.py").write_text(
        source.replace("\n\n    show()", '\n        return Variable.get("card_pin")\n\n    show()')
    )
    finished = run("dag.py", "--env-file", "local.env", native=native)
    show = finished.json["tasks"]["show"]
    assert (show["xcom"], show["path"] == "native") == ({"return_value": "***"}, native)
    log = leoflow("logs").stdout
    assert log.count("SEEN") == 5
    assert "fake-" not in log + leoflow("runs", "manual", "--format", "json").stdout
    assert stat.S_IMODE((root / ".leoflow/state.db").stat().st_mode) == 0o600
