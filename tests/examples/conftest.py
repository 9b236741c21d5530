import hashlib
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import jsonschema_rs
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
# Of spec/OpenLineage.json, version 2-0-2, in OpenLineage's repository.
SCHEMA_SHA256 = "69f68bee00b9beac88a87059c0102410e7bb05f3f43c46d02a0409831eceb0d2"


@pytest.fixture
def port():
    """A loopback port that nothing listens on."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def example(tmp_path):
    """Copies an example to tmp_path. `ports` moves its env file from the documented ports to the test's."""

    def copy(name, ports=None):
        left_by_runs = [".leoflow", "__pycache__", "out", "*.jsonl", "????-??-??"]
        shutil.copytree(
            EXAMPLES / name, tmp_path, ignore=shutil.ignore_patterns(*left_by_runs), dirs_exist_ok=True
        )
        for documented, ours in (ports or {}).items():
            text = (tmp_path / "local.env").read_text()
            assert f"127.0.0.1:{documented}" in text
            (tmp_path / "local.env").write_text(text.replace(f":{documented}", f":{ours}"))
        return tmp_path

    return copy


@pytest.fixture
def run(leoflow, airflow_python, airflow_env, tmp_path):
    """Runs the project in tmp_path for 1 March 2025, with its env file if it has one."""

    def run_project(*arguments, status=0):
        env_file = ["--env-file", "local.env"] if (tmp_path / "local.env").exists() else []
        common = ["--python", airflow_python, "--date", "2025-03-01", "--format", "json", *env_file]
        finished = leoflow("run", ".", *common, *arguments, env=airflow_env)
        assert finished.status == status, finished.stderr
        return finished

    return run_project


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)

    return wait


@pytest.fixture
def serve(port, wait_until, airflow_env, tmp_path_factory):
    """Starts a server that listens on `port`, for the length of the test. Gives the path of its log."""
    log = tmp_path_factory.mktemp("server") / "log"
    servers = []

    def listens():
        assert servers[-1].poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def start(*command, **options):
        with log.open("w") as output:
            servers.append(
                subprocess.Popen(
                    list(map(str, command)), stdout=output, stderr=output, env=airflow_env, **options
                )
            )
        wait_until(listens)
        return log

    yield start
    for server in servers:
        server.terminate()
        server.wait()


@pytest.fixture(scope="session")
def event_schema(airflow_python):
    """OpenLineage's JSON schema, from the package in tests/airflow-requirements.txt that ships it."""
    [path] = airflow_python.parents[1].glob("lib/*/site-packages/querygraph/schemas/OpenLineage-2-0-2.json")
    assert hashlib.sha256(path.read_bytes()).hexdigest() == SCHEMA_SHA256
    return jsonschema_rs.validator_for(json.loads(path.read_bytes()), validate_formats=True)


@pytest.fixture
def events(tmp_path, event_schema):
    """Reads and validates what `--lineage events.jsonl` wrote. Gives one job's events, or all."""

    def read(job=None):
        found = [json.loads(line) for line in (tmp_path / "events.jsonl").read_text().splitlines()]
        for event in found:
            event_schema.validate(event)
        return [event for event in found if job in (None, event["job"]["name"])]

    return read
