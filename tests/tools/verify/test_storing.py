"""`verify` goes as far as Airflow's DAG processor, on a database of its own."""

import pytest

HEAD = """
import datetime
from airflow import DAG
from airflow.operators.bash import BashOperator
"""
TIMETABLE = """
from airflow.plugins_manager import AirflowPlugin
from airflow.timetables.base import Timetable

class Registered(Timetable):
    def next_dagrun_info(self, **_):
        return None

class Unregistered(Registered):
    pass

class Plugin(AirflowPlugin):
    name = "timetables"
    timetables = [Registered]
"""


def dag_file(dag="schedule=None", task="", before=""):
    return f"""{HEAD}{before}
with DAG("d", start_date=datetime.datetime(2024, 1, 1), {dag}):
    BashOperator(task_id="t", bash_command="true", {task})
"""


@pytest.mark.parametrize(("version", "fixture"), [(3, "airflow_python"), (2, "airflow2_python")])
@pytest.mark.airflow
def test_what_airflow_cannot_store_fails(project, leoflow, request, airflow_env, version, fixture):
    root = project(
        {
            "leoflow.yaml": f"airflow_version: {version}\n",
            "plugins/own_timetables.py": TIMETABLE,
            "dags/sound.py": dag_file(),
            "dags/same_id.py": dag_file('schedule="@daily"'),
            "dags/owners.py": dag_file(task='owner=["a", "b"]'),
            "dags/registered.py": dag_file("schedule=Registered()", before="from own_timetables import *"),
            "dags/unregistered.py": dag_file(
                "schedule=Unregistered()", before="from own_timetables import *"
            ),
        }
    )
    database = root / "users.db"
    env = {**airflow_env, "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{database}"}

    done = leoflow(
        "verify", "dags", "--python", request.getfixturevalue(fixture), "--format", "json", env=env
    )

    assert done.status == 1, done.stderr
    errors = {file["file"]: file["airflow_error"] for file in done.json["files"]}
    assert {file["file"]: file["outcome"] for file in done.json["files"]} == {
        "dags/sound.py": "equal",
        "dags/same_id.py": "equal",
        "dags/registered.py": "equal",
        "dags/owners.py": "unloadable",
        "dags/unregistered.py": "unloadable",
    }, done.stdout
    assert "not registered" in errors["dags/unregistered.py"]
    assert not database.exists()
