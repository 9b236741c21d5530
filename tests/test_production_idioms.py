"""What production repositories on Airflow 2 write, and must get no needless finding for."""

import json

import pytest

from compiling import compile_paths
from sources import write_files

HEAD = """
from datetime import datetime
from airflow import DAG
from airflow.operators.empty import EmptyOperator
from airflow.sensors.external_task import ExternalTaskMarker
START = {"start_date": datetime(2024, 1, 1), "catchup": False}
"""
PLUGIN = """
from airflow.plugins_manager import AirflowPlugin
from airflow.timetables.base import Timetable
class Fortnightly(Timetable):
    pass
class Calendars(AirflowPlugin):
    name = "calendars"
    timetables = [Fortnightly]
"""
CASES = {
    "timetable": """
from calendars import Fortnightly
dag = DAG("timetable", schedule=Fortnightly(), **START)
""",
    "handed": """
import acme
scripts = ["a.sh"]
acme.configure(scripts)
with DAG("handed", schedule=None):
    if scripts is None:
        EmptyOperator(task_id="defaults")
    else:
        EmptyOperator(task_id="given")
""",
    "marker": """
with DAG("marker", schedule=None):
    ExternalTaskMarker(task_id="m", external_dag_id="handed", external_task_id="given", execution_date="{{ ts }}")
""",
}


@pytest.fixture(scope="module")
def compilation(tmp_path_factory):
    files = {f"dags/{name}.py": HEAD + source for name, source in CASES.items()}
    files["plugins/calendars.py"] = PLUGIN
    files["leoflow.yaml"] = "airflow_version: 2\ndependencies: [acme, apache-airflow==2.10.5]"
    return compile_paths([write_files(tmp_path_factory.mktemp("idioms"), files)])


def rules(compilation, name):
    return [found.rule for found in compilation.diagnostics if found.span.file.endswith(f"{name}.py")]


def document(compilation, name):
    return next(json.loads(one.text) for one in compilation.artifacts if one.dag_id == name)


def test_a_timetable_of_the_projects_own_counts_as_a_schedule(compilation):
    assert rules(compilation, "timetable") == []
    assert "Fortnightly" in json.dumps(document(compilation, "timetable")["schedule"])


def test_a_list_that_a_call_may_have_changed_is_not_none(compilation):
    assert rules(compilation, "handed") == []
    assert [task["task_id"] for task in document(compilation, "handed")["tasks"]] == ["given"]


def test_a_renamed_argument_stays_templated(compilation):
    assert rules(compilation, "marker") == []
    assert "logical_date" in document(compilation, "marker")["tasks"][0]["templated_fields"]
