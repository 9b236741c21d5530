"""The DAGs in parity/ end as they do under `airflow dags test`."""

import json
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
DATE = "2025-03-30T01:15:00+00:00"


def by_airflow(file, python, environment, folder):
    settings = {
        "AIRFLOW_HOME": str(folder / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(file.parent),
        "PYTHONPATH": str(file.parent),
    }
    (folder / "airflow").mkdir()
    command = [python, "-P", HERE / "referee_runs.py", file, DATE, folder / "results.json"]
    finished = subprocess.run(command, env=environment | settings, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]
    return json.loads((folder / "results.json").read_text())


def instances_in(result):
    return {
        f"{task_id}[{one.get('map_index', -1)}]": [one["state"], one["xcom"].get("return_value")]
        for task_id, task in result["tasks"].items()
        for one in task.get("instances", [task])
    }


LONG = [pytest.param(name, marks=pytest.mark.long) for name in ("trigger_rules", "control_flow", "mapping")]


@pytest.mark.parametrize("name", ["context", *LONG])
def test_states_and_results_are_airflows(name, run, airflow_python, airflow_env, tmp_path):
    file = HERE / "parity" / f"{name}.py"
    expected = by_airflow(file, airflow_python, airflow_env, tmp_path)
    assert expected
    for dag_id, theirs in expected.items():
        finished = run(file, "--dag", dag_id, "--date", DATE, "--state", "state", native=True)
        assert finished.stdout, finished.stderr
        ours = instances_in(finished.json)
        pairs = {key: (ours.get(key), theirs["instances"].get(key)) for key in ours | theirs["instances"]}
        assert [f"{key}: {one}, not {other}" for key, (one, other) in pairs.items() if one != other] == []
        assert finished.json["state"] == theirs["state"]
