"""With `airflow_version: 2`, a file is refused or compiled as real Airflow 2.11 does it."""

import json
import subprocess
import sys

import pytest

from airflow2 import bank

LOADS, REFUSES = bank.cases("loads"), bank.cases("refuses")


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory, airflow2_python, airflow_env):
    root = tmp_path_factory.mktemp("airflow2")
    (root / "leoflow.yaml").write_text(bank.CONFIG)
    for kind, sources in (("loads", LOADS), ("refuses", REFUSES)):
        for name, source in sources.items():
            (root / f"{kind}_{name}.py").write_text(source, "utf-8")
    finished = subprocess.run(
        [
            sys.executable,
            "-P",
            "-m",
            "leoflow_compiler",
            "verify",
            "--format=json",
            "--python",
            airflow2_python,
        ],
        cwd=root,
        env=airflow_env,
        capture_output=True,
        text=True,
    )
    assert finished.stdout, finished.stderr
    return {file["file"]: file for file in json.loads(finished.stdout)["files"]}


@pytest.mark.parametrize("name", LOADS)
def test_what_airflow_loads_is_equal(verdicts, name):
    verdict = verdicts[f"loads_{name}.py"]
    assert verdict["outcome"] == "equal", verdict


@pytest.mark.parametrize("name", REFUSES)
def test_what_airflow_refuses_is_an_error(verdicts, name):
    verdict = verdicts[f"refuses_{name}.py"]
    assert verdict["outcome"] == "unloadable", verdict
    assert verdict["errors"], verdict["airflow_error"]
