"""An artifact depends on the project alone, and on nothing about the machine that compiled it."""

import json

import pytest

FILES = {
    "leoflow.yaml": "compile: {env: {SHOP_STAGE: prod}}",
    "dags/scripts/load.sh": "echo {{ ds }}\n",
    "dags/tables/orders.txt": "",
    "dags/tables/refunds.txt": "",
    "dags/shop.py": """
        import os
        import random
        import time
        from datetime import datetime
        from pathlib import Path

        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG, Variable, chain, task

        HERE = Path(__file__).parent
        REGIONS = {"eu", "us", "apac", "latam", "mea"}

        @task
        def take(*values):
            pass

        with DAG(
            "shop",
            schedule="@daily" if os.environ["SHOP_STAGE"] == "prod" else None,
            start_date=datetime(2025, 1, 1),
            tags=REGIONS,
            template_searchpath=[str(HERE / "scripts")],
        ):
            chain(*[BashOperator(task_id=region, bash_command="load.sh") for region in REGIONS])
            for name in os.listdir(HERE / "tables"):
                take(HERE / "tables" / name, f"cat {HERE}/tables/{name}")
            take(__file__, REGIONS, ",".join(REGIONS), os.path.expanduser("~"))
            take(datetime.now(), time.time(), random.random(), datetime(2025, 1, 1).timestamp())
            take(os.environ["SHOP_TOKEN"], f"Bearer {os.getenv('SHOP_TOKEN')}", Variable.get("password"))
            take(dict(os.environ), os.path.expandvars("$SHOP_TOKEN"))
            if os.getenv("SHOP_DEBUG"):
                take("debug")
    """,
}
SECRETS = {"SHOP_TOKEN": "token-8f3a", "AIRFLOW_VAR_PASSWORD": "password-51c9"}


@pytest.fixture
def compile_in(project, leoflow):
    def run(folder, env):
        root = project({f"{folder}/{name}": text for name, text in FILES.items()}) / folder
        finished = leoflow("compile", cwd=root, env=env)
        assert finished.status == 0, finished.stdout
        return (root / "build/shop/dag.json").read_bytes()

    return run


def test_the_bytes_are_the_same_anywhere(compile_in, tmp_path):
    here = compile_in("plain", {"TZ": "UTC", "PYTHONHASHSEED": "1"})
    elsewhere = {"TZ": "Pacific/Auckland", "PYTHONHASHSEED": "2", "LC_ALL": "C", "HOME": str(tmp_path)}
    elsewhere |= {"SHOP_STAGE": "dev", "SHOP_DEBUG": "1", **SECRETS}
    assert compile_in("mes données/été 2025", elsewhere) == here


def test_nothing_from_the_environment_reaches_the_artifact(compile_in, tmp_path):
    text = compile_in("plain", SECRETS).decode()
    assert [leak for leak in (*SECRETS.values(), str(tmp_path)) if leak in text] == []
    assert "os.environ['SHOP_TOKEN']" in text
    assert json.loads(text)["assumes"] == {"env": {"SHOP_DEBUG": None, "SHOP_STAGE": "prod"}}
