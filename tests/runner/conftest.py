import json
import os
import subprocess
import sys
import time

import pytest


@pytest.fixture
def run(leoflow, airflow_python, airflow_env):
    """`leoflow run` with JSON output, through real Airflow unless `native` is set."""

    def start(*arguments, env=None, native=False, format="json"):
        path = [] if native else ["--no-native"]
        flags = ["--python", airflow_python, "--format", format, *path]
        return leoflow("run", *arguments, *flags, env={**airflow_env, **(env or {})})

    return start


@pytest.fixture
def start_run(tmp_path, airflow_python, airflow_env):
    """Like `run`, but gives the process at once."""
    processes = []

    def start(*arguments, native=False):
        flags = ["--python", airflow_python, "--format", "json", *([] if native else ["--no-native"])]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "leoflow_compiler", "run", *map(str, [*arguments, *flags])],
            cwd=tmp_path,
            env={**os.environ, **airflow_env},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        processes.append(process)
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)
        return value

    return wait


@pytest.fixture
def tasks_of(leoflow):
    """The tasks of the latest stored run."""

    def read():
        runs = json.loads(leoflow("runs", "--format", "json").stdout)["runs"]
        return leoflow("runs", runs[0]["run_id"], "--format", "json").json["tasks"] if runs else {}

    return read
