import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def airflow_python():
    """The Python of the environment that holds real Airflow, the referee."""
    python = Path(os.environ.get("LEOFLOW_TEST_AIRFLOW_PYTHON", REPOSITORY / ".venv-airflow/bin/python"))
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
