"""Under `airflow_version: 2`, `fix` writes out the defaults that Airflow 3 changed."""

import json

import pytest

from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.fix.files import write
from leoflow_compiler.tools.fix.run import fix_paths

HEAD = """\
import os
from datetime import datetime, timedelta
import pendulum
from airflow import DAG
from airflow.datasets import Dataset
S = datetime(2024, 1, 1)
PARIS = {"start_date": pendulum.datetime(2024, 1, 1, tz="Europe/Paris")}
PROD = os.getenv("STAGE") == "prod"
"""
CRON = 'CronDataIntervalTimetable("@daily", timezone="UTC")'
# A DAG's arguments, and what they become.
KEPT = {
    'schedule_interval="@daily", start_date=S': f"schedule={CRON}, start_date=S, catchup=True",
    'schedule="0 6 * * *", default_args=PARIS, catchup=False': (
        'schedule=CronDataIntervalTimetable("0 6 * * *", timezone="Europe/Paris"), default_args=PARIS, '
        "catchup=False"
    ),
    "start_date=S, schedule=timedelta(hours=2)": (
        "start_date=S, schedule=DeltaDataIntervalTimetable(timedelta(hours=2)), catchup=True"
    ),
    "start_date=S": "start_date=S, schedule=DeltaDataIntervalTimetable(timedelta(days=1)), catchup=True",
    'schedule="@daily" if PROD else None, start_date=S': (
        f"schedule={CRON} if PROD else None, start_date=S, catchup=True"
    ),
    '"text", "@daily", start_date=S': f'description="text", schedule={CRON}, start_date=S, catchup=True',
    "schedule_interval=None": "schedule=None",
    'schedule="@once", start_date=S': 'schedule="@once", start_date=S',
    'schedule=[Dataset("s3://b/k", {"a": 1})], start_date=S': 'schedule=[Asset("s3://b/k", extra={"a": 1})], start_date=S',
    "schedule=None, concurrency=None, max_active_tasks=3": "schedule=None, max_active_tasks=3",
}
# These stay, for this reason.
LEFT = {
    'schedule=os.getenv("CRON", "@daily"), start_date=S, catchup=False': "kind of its schedule isn't certain",
    'schedule="@daily", start_date=PARIS["start_date"] if PROD else S, catchup=False': "time zone",
    "catchup=False": "no start date",
}
FILES = {arguments: f"case_{number}" for number, arguments in enumerate([*KEPT, *LEFT])}


def built(root):
    options = Options(pins=[("env", "STAGE", "prod")])
    return {one.dag_id: json.loads(one.text) for one in compile_paths([str(root)], options).artifacts}


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    root = tmp_path_factory.mktemp("defaults")
    for arguments, name in FILES.items():
        (root / f"{name}.py").write_text(f'{HEAD}dag = DAG("{name}", {arguments})\n')
    (root / "set.py").write_text(f'{HEAD}dag = DAG("set", schedule=None)\ndag.concurrency = 2\n')
    (root / "leoflow.yaml").write_text("airflow_version: 2")
    before = built(root)
    outcome = fix_paths([str(root)], Options())
    for rewrite in outcome.rewrites:
        write(rewrite)
    assert fix_paths([str(root)], Options()).rewrites == []
    (root / "leoflow.yaml").write_text("airflow_version: 3")
    return root, outcome.left, before, built(root)


@pytest.mark.parametrize("old", KEPT)
def test_airflow_3_schedules_it_as_airflow_2_did(fixed, old):
    root, left, before, after = fixed
    name = FILES[old]
    assert (root / f"{name}.py").read_text().endswith(f'DAG("{name}", {KEPT[old]})\n')
    assert [found for found in left if found.file.endswith(f"{name}.py")] == []
    keys = ["schedule", "max_active_tasks", *(["catchup"] if "Timetable" in KEPT[old] else [])]
    assert [after[name].get(key) for key in keys] == [before[name].get(key) for key in keys]


@pytest.mark.parametrize("old", LEFT)
def test_what_is_uncertain_is_listed(fixed, old):
    root, left, _, _ = fixed
    assert (root / f"{FILES[old]}.py").read_text().endswith(f"{old})\n")
    [found] = [found for found in left if found.file.endswith(f"{FILES[old]}.py")]
    assert LEFT[old] in found.help


def test_an_old_attribute_still_takes_effect(fixed):
    assert fixed[3]["set"]["max_active_tasks"] == 2


def test_the_flag_spares_a_file_that_was_written_for_airflow_3(project, leoflow):
    dag = 'dag = DAG("{}", schedule="@daily", start_date=S)\n'
    new = HEAD.replace("from airflow import", "from airflow.sdk import") + dag.format("new")
    root = project({"old.py": HEAD + dag.format("old"), "new.py": new})
    assert leoflow("fix", "--keep-defaults").status == 0
    assert f"schedule={CRON}, start_date=S, catchup=True" in (root / "old.py").read_text()
    assert (root / "new.py").read_text().endswith(dag.format("new"))
