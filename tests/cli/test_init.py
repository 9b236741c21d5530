import json
import subprocess
from pathlib import Path

import pytest
import yaml

from sources import dag_source

ACTIONLINT = Path(__file__).parents[2] / ".tools/bin/actionlint"
PRODUCTION = {
    "dags/orders.py": """
        import json
        import pandas
        import private_sdk
        from airflow import DAG
        from airflow.models import Variable
        from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
        from shared_names import PREFIX

        with DAG("orders", schedule_interval=None):
            for region in Variable.get("regions", deserialize_json=True):
                for table in json.load(open("/opt/airflow/dags/settings/tables.json")):
                    S3KeySensor(task_id=f"{PREFIX}_{region}_{table}", bucket_key="k", timeout=60, deferrable=True)
    """,
    "dags/settings/tables.json": '["sales"]',
    "lib/shared_names.py": "PREFIX = 'wait'",
    "variables_prod.json": json.dumps({"regions": ["eu", "us"]}),
    "variables_dev.json": json.dumps({"regions": ["eu"]}),
    "other/leoflow.yaml": "connectors: [postgres]",
    "other/dag.py": dag_source(
        "other", top="from airflow.providers.postgres.hooks.postgres import PostgresHook"
    ),
}


def test_init_works_out_what_check_needs(project, leoflow):
    root = project(PRODUCTION)
    assert leoflow("check").status == 1
    assert leoflow("init").status == 0
    text = (root / "leoflow.yaml").read_text()
    assert yaml.safe_load(text) == {
        "airflow_version": 2,
        "compile": {"variables_file": "variables_dev.json"},
        "connectors": ["amazon"],
        "dependencies": ["pandas"],
        "features": ["deferrable"],
        "import_roots": ["lib"],
        "output": "golden",
        "paths": {"/opt/airflow": "."},
        "provided": ["private_sdk"],
    }
    finished = leoflow("check", "--format", "json")
    assert (finished.status, finished.rules) == (0, [])
    assert not list(root.glob(".leoflow-*"))


def test_a_pin_of_airflow_decides_the_version(project, leoflow):
    root = project({"a.py": dag_source("a"), "requirements.txt": "apache-airflow[postgres]==2.10.5\n"})
    leoflow("init")
    settings = yaml.safe_load((root / "leoflow.yaml").read_text())
    assert (settings["airflow_version"], settings["requirements"]) == (2, "requirements.txt")


def test_init_overwrites_nothing(project, leoflow):
    names = ["leoflow.yaml", ".pre-commit-config.yaml", ".github/workflows/leoflow.yml"]
    root = project({"a.py": dag_source("a"), **dict.fromkeys(names, "# mine")})
    finished = leoflow("init", "--hook", "--workflow")
    assert [(root / name).read_text() for name in names] == ["# mine"] * 3
    assert (finished.status, "id: leoflow-check" in finished.stdout) == (0, True)


@pytest.mark.skipif(not ACTIONLINT.exists(), reason="actionlint is missing; `.ci/install-tools` installs it")
@pytest.mark.parametrize(
    "origin", [None, "https://github.com/example/leoflow.git@v1", "https://git.example/leoflow@v1"]
)
def test_the_workflow_passes_actionlint(project, leoflow, origin):
    root = project({"a.py": dag_source("a")})
    leoflow("init", "--workflow", *(["--from", origin] if origin else []))
    linted = subprocess.run(
        [ACTIONLINT, ".github/workflows/leoflow.yml"], cwd=root, capture_output=True, text=True
    )
    assert (linted.returncode, linted.stdout) == (0, "")
