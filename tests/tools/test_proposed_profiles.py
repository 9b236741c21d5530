"""The profiles that `init` proposes."""

import pytest
import yaml

from compiling import compile_paths
from leoflow_compiler.tools.init.profiles import propose_profiles
from sources import write_files

HEAD = "import os\nfrom airflow.sdk import DAG, Variable\nimport settings\n"
SETTINGS = """
    import os

    TIER = os.environ.get("TIER", "local").lower()
    CRONS = {"qa": "@daily", "prod": "@hourly"}
"""
CASES = {
    'os.getenv("STAGE") == "prod"': ["prod", "default"],
    'os.environ["STAGE"] != "prod"': ["prod"],
    'Variable.get("where") in ("staging", "production")': ["production", "staging"],
    '"prod" == settings.TIER': ["local", "prod"],
    "settings.CRONS.get(settings.TIER)": ["local", "prod", "qa"],
    'os.getenv("DEPLOY") == "true"': [],
    'os.getenv("AIRFLOW__CORE__EXECUTOR") == "LocalExecutor"': [],
    'os.getenv("COLOUR") == "red"': [],
    'os.getenv("ENV_TOKEN") == "prod-abc"': [],
}


@pytest.mark.parametrize("condition", CASES)
def test_profiles_come_from_the_compared_values(tmp_path, condition):
    source = f'{HEAD}dag = DAG("report", schedule="@daily" if {condition} else None)\n'
    write_files(tmp_path, {"dag.py": source, "settings.py": SETTINGS})
    stages = propose_profiles(compile_paths([tmp_path]))
    assert list(stages.profiles if stages else []) == CASES[condition]


def test_init_writes_profiles_that_leave_no_finding(project, leoflow):
    root = project(
        {
            "dag.py": f'{HEAD}dag = DAG("r" + settings.CRONS.get(settings.TIER, "@a")[1:])',
            "settings.py": SETTINGS,
        }
    )
    assert "3 profiles: no problems" in leoflow("init").stderr
    assert yaml.safe_load((root / "leoflow.yaml").read_text())["profiles"]["qa"] == {"env": {"TIER": "qa"}}
