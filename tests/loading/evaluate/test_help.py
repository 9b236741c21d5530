"""What stands between a repository and its first compile is told once, with the setting that mends it."""

from sources import dag_source

AIRFLOW_2 = "airflow_version: 2\nconnectors: [http]"


def test_one_package_is_one_cause(project, leoflow):
    project(
        {
            "a.py": dag_source("a", top="import acme; acme.first() >> acme.second()"),
            "b.py": dag_source("b", top="import acme; acme.build(dag_id='c')"),
        }
    )
    [cause] = leoflow("check", "--statistics", "--format", "json").json["statistics"]["causes"]
    assert (cause["cause"], cause["files"]) == ("the package `acme`", 2)


def test_a_failed_import_names_its_file_from_the_root(project, leoflow):
    project({"a.py": dag_source("a", top="from names import PREFIX"), "names.py": ""})
    [found] = leoflow("check", "--format", "json").json["diagnostics"]
    assert found["message"] == "cannot import name 'PREFIX' from 'names' (names.py)"


def test_a_guess_does_not_take_the_place_of_the_setting(project, leoflow):
    project({"a.py": dag_source("a", top="import pytest"), "tests/b.txt": ""})
    [found] = leoflow("check", "--format", "json").json["diagnostics"]
    assert "`tests`" in found["help"]
    assert "`dependencies:`" in found["help"]


def test_an_older_providers_argument_names_the_pin(project, leoflow):
    source = dag_source("a", top="from airflow.providers.http.operators.http import HttpOperator")
    source = source.replace("airflow.providers.standard", "airflow").replace("airflow.sdk", "airflow")
    project({"a.py": source + "    HttpOperator(task_id='get', old=1)", "leoflow.yaml": AIRFLOW_2})
    diagnostics = leoflow("check", "--format", "json").json["diagnostics"]
    [found] = [one for one in diagnostics if one["rule"] == "unknown-argument"]
    assert "apache-airflow-providers-http takes it, pin that under `dependencies:`" in found["help"]


def test_what_airflow_2_loads(project, leoflow):
    source = """
        from airflow import DAG
        from airflow.exceptions import AirflowException
        from airflow.operators.python import get_current_context
        from airflow.sensors.external_task import ExternalTaskMarker

        try:
            day = get_current_context()["ds"]
        except AirflowException:
            day = "{{ ds }}"
        with DAG("a", schedule=None, catchup=False):
            ExternalTaskMarker(task_id="m", external_dag_id="a", external_task_id="m", execution_date=day)
    """
    project({"a.py": source, "leoflow.yaml": AIRFLOW_2})
    assert leoflow("compile", "a.py", "-o", "-").json["tasks"][0]["args"]["logical_date"] == "{{ ds }}"


def test_pinned_values_that_slip_into_a_name_stay_secret(project, leoflow):
    top = "from airflow.sdk import Variable as V; held = {'password': V.get('password')}"
    project(
        {
            "a.py": dag_source("a", "retries=V.get(f'{held}tries', 2)", top=top),
            "variables.json": '{"password": "hunter2"}',
            "leoflow.yaml": "compile: {variables_file: variables.json}",
        }
    )
    finished = leoflow("compile", "a.py", "-o", "-")
    assert finished.json["tasks"][0]["retries"] == 2
    assert "hunter2" not in finished.stdout + finished.stderr
