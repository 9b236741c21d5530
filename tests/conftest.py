import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest

from compiling import WORKSPACE
from sources import write_files

REPOSITORY = Path(__file__).parent.parent
MARKERS_BY_FIXTURE = {
    "airflow_python": "airflow",
    "airflow2_python": "airflow",
    "dbt_python": "airflow",
    "airflow_env": "airflow",
    "leoflow": "slow",
    "project": "slow",
}


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite the expected files under golden/")
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks tests by the fixtures that they use, before `-m` selects among them."""
    for item in items:
        for fixture, marker in MARKERS_BY_FIXTURE.items():
            if fixture in item.fixturenames:
                item.add_marker(marker)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nA test was skipped, which --no-skips makes a failure.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEOFLOW_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        # Tests lay out shared folders beside their projects. Those of the sandbox take this back.
        patch.setenv("LEOFLOW_ALLOW_PATHS", str(tmp_path_factory.getbasetemp()))
        # Some tests start pytest in a project of their own, which doesn't know this suite's options.
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def shared_workers():
    with WORKSPACE:
        yield


class Finished(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def rules(self):
        """The rule of each diagnostic, after `--format json`."""
        return [diagnostic["rule"] for diagnostic in self.json["diagnostics"]]


@pytest.fixture
def project(tmp_path):
    """Writes files by their paths under tmp_path, and returns that. Text loses its common indentation."""
    return partial(write_files, tmp_path)


@pytest.fixture
def leoflow(tmp_path):
    """Runs the command, by default in tmp_path. `env` is added to the environment."""

    def run(*arguments, cwd=tmp_path, env=None):
        finished = subprocess.run(
            [sys.executable, "-P", "-m", "leoflow_compiler", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        return Finished(finished.returncode, finished.stdout, finished.stderr)

    return run


@pytest.fixture(scope="session")
def airflow_python():
    """The Python of the environment that holds real Airflow, the referee."""
    python = Path(os.environ.get("LEOFLOW_TEST_AIRFLOW_PYTHON", REPOSITORY / ".venv-airflow/bin/python"))
    if not python.exists():
        pytest.fail(f"{python} is missing; `make test` builds it")
    return python


@pytest.fixture(scope="session")
def airflow2_python():
    """The Python of the environment that holds Airflow 2.11."""
    python = REPOSITORY / ".venv-airflow-2.11/bin/python"
    if not python.exists():
        pytest.fail(f"{python} is missing; `make test` builds it")
    return python


@pytest.fixture(scope="session")
def airflow_env(tmp_path_factory):
    """An environment in which Airflow and the cloud clients touch nothing outside the test."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path_factory.mktemp("home")),
        "AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow_home")),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
    }
