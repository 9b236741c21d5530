"""What a task sees, and where it comes from."""

import json
import sys

HEAD = """
from datetime import timedelta
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, AssetAlias, Param, Variable, get_current_context, task
"""

WITHOUT_SOURCE = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, TaskGroup

with DAG("plain", params={"who": "all"}):
    with TaskGroup("steps"):
        first = BashOperator(task_id="first", bash_command="greet.sh")
    BashOperator(task_id="second", bash_command="echo $TEXT!", env={"TEXT": first.output})
    BashOperator(task_id="quiet", bash_command="echo unseen", do_xcom_push=False)
"""


def results(finished):
    assert finished.stdout, finished.stderr
    return {task_id: task["xcom"].get("return_value") for task_id, task in finished.json["tasks"].items()}


def test_a_task_gets_the_real_context(project, run):
    source = """
with DAG("context", params={"size": Param(1, type="integer")}, user_defined_macros={"twice": lambda n: 2 * n}):
    @task(multiple_outputs=True)
    def split(ds=None, params=None):
        context = get_current_context()
        context["ti"].xcom_push("own", (1, 2))
        Variable.set("made", "here")
        return {"day": ds, "size": params["size"], "conf": context["dag_run"].conf}

    @task
    def use(day, ti=None):
        return [day, repr(ti.xcom_pull("split", key="own")), Variable.get("made")]

    @task.external_python(python=__import__("sys").executable)
    def outside():
        from airflow.sdk import Variable
        return Variable.get("made")

    @task(inlets=[AssetAlias("recent")])
    def aliased(inlet_events=None):
        return list(inlet_events[AssetAlias("recent")])

    use(split()["day"]) >> outside() >> aliased()
    BashOperator(task_id="render", bash_command="echo {{ twice(params.size) }} {{ var.json.zone.name }} {{ conn.db.host }}")
"""
    project({"dag.py": HEAD + source, "keys.env": 'AIRFLOW_VAR_ZONE=\'{"name": "eu"}\'\n'})
    flags = ["--date", "2025-03-01", "--conf", '{"size": 4}', "--env-file", "keys.env"]
    assert results(run("dag.py", *flags, env={"AIRFLOW_CONN_DB": "http://db.example"})) == {
        "split": {"day": "2025-03-01", "size": 4, "conf": {"size": 4}},
        "use": ["2025-03-01", "(1, 2)", "here"],
        "outside": "here",
        "aliased": [],
        "render": "8 eu db.example",
    }


def test_an_artifact_runs_with_its_source_gone(project, leoflow, run):
    root = project({"dag.py": WITHOUT_SOURCE, "greet.sh": "echo hello {{ params.who }}"})
    assert leoflow("compile", "dag.py", "-o", "plain.json").status == 0
    for name in ("dag.py", "greet.sh"):
        (root / name).unlink()
    assert results(run("plain.json")) == {"steps.first": "hello all", "second": "hello all!", "quiet": None}


def test_source_that_no_longer_matches_is_refused(project, leoflow, run):
    source = HEAD + "with DAG('d'):\n    task(lambda size: size, task_id='size')(1)\n"
    project({"dag.py": source})
    leoflow("compile", "dag.py", "-o", "d.json")
    project({"dag.py": source.replace("(1)", "(2)")})
    finished = run("d.json")
    assert finished.status == 1
    assert "dag.py no longer matches the artifact" in finished.stderr
    assert "[1] in the artifact, [2] in the source" in finished.stderr


def test_a_missing_provider_is_reported_before_any_task_starts(project, run):
    source = "with DAG('d'):\n    BashOperator(task_id='a', bash_command='touch ran', cwd='.')\n"
    source += "from airflow.providers.snowflake.hooks.snowflake import SnowflakeHook\n"
    root = project({"dag.py": HEAD + source, "leoflow.yaml": "connectors: [snowflake]"})
    finished = run("dag.py")
    assert finished.status == 1
    assert "lacks 'apache-airflow-providers-snowflake'" in finished.stderr
    assert not (root / "ran").exists()


def test_a_python_without_airflow_is_named(project, leoflow):
    project({"dag.py": WITHOUT_SOURCE, "greet.sh": "true"})
    finished = leoflow("run", "dag.py", "--no-native", "--python", sys.executable)
    assert finished.status == 1
    assert "needs Airflow 3.2 or later" in finished.stderr
    assert "Traceback" not in finished.stderr


def test_an_airflow_2_file_runs_unedited(project, run):
    source = """
        from airflow import DAG
        from airflow.datasets import Dataset
        from airflow.operators.bash_operator import BashOperator
        from airflow.operators.dummy import DummyOperator
        from airflow.operators.python_operator import PythonOperator
        from airflow.utils.dates import days_ago
        from airflow.utils.trigger_rule import TriggerRule

        def day(execution_date, **context):
            return [execution_date.isoformat(), context["tomorrow_ds"]]

        dag = DAG("old", schedule_interval="@daily", start_date=days_ago(2), concurrency=2, default_view="graph")
        [
            PythonOperator(task_id="day", python_callable=day, provide_context=True, dag=dag),
            BashOperator(task_id="echo", bash_command="echo {{ execution_date.year }} {{ next_ds }}", dag=dag),
        ] >> DummyOperator(
            task_id="end", trigger_rule=TriggerRule.NONE_FAILED_OR_SKIPPED, outlets=[Dataset("x")], dag=dag
        )
    """
    project({"dag.py": source})
    finished = run("dag.py", "--date", "2030-03-01")
    assert results(finished) == {
        "day": ["2030-03-01T00:00:00+00:00", "2030-03-02"],
        "echo": "2030 2030-03-01",
        "end": None,
    }
    assert finished.status == 0


def test_secrets_are_masked_and_what_is_missing_is_named(project, leoflow, run):
    source = """
with DAG("secrets"):
    @task
    def leak():
        from airflow.sdk import Connection
        password = Connection.get("db").password
        print(password, Variable.get("api_key"), Variable.get("colour"))
        raise ValueError(f"refused for {password}")

    leak()
    BashOperator(task_id="variable", bash_command="echo {{ var.value.absent }}")
    BashOperator(task_id="connection", bash_command="echo {{ conn.warehouse.host }}")
"""
    root = project({"dag.py": HEAD + source})
    env = {
        "AIRFLOW_CONN_DB": "postgres://me:hunter%402@db.example",
        "AIRFLOW_VAR_API_KEY": "k3y-k3y",
        "AIRFLOW_VAR_COLOUR": "green",
    }
    finished = run("dag.py", env=env)
    errors = {task_id: task["error"] for task_id, task in finished.json["tasks"].items()}
    assert errors["leak"].startswith("ValueError: refused for ***\nat ")
    assert "set AIRFLOW_VAR_ABSENT" in errors["variable"]
    assert "set AIRFLOW_CONN_WAREHOUSE" in errors["connection"]
    assert "*** *** green" in leoflow("logs", "--task", "leak").stdout
    stored = b"".join(path.read_bytes() for path in root.glob(".leoflow/state.db*")).decode("latin-1")
    for secret in ("hunter@2", "k3y-k3y"):
        assert secret not in stored + finished.stdout + finished.stderr


def test_a_pin_is_supplied_and_a_contradiction_is_refused(project, run):
    source = """
import os
with DAG("pinned"):
    BashOperator(task_id=f"in_{os.environ['STAGE']}", bash_command=f"echo {os.environ['STAGE']}")
"""
    project({"dag.py": HEAD + source, "leoflow.yaml": "compile: {env: {STAGE: prod}}"})
    assert results(run("dag.py")) == {"in_prod": "prod"}
    refused = run("dag.py", env={"STAGE": "test"})
    assert (refused.status, refused.stdout) == (1, "")
    assert "compiled with STAGE as 'prod', but here it has another value" in refused.stderr


def test_conf_is_validated(project, run):
    source = "with DAG('d', params={'size': Param(type='integer')}):\n    BashOperator(task_id='a', bash_command='true')"
    project({"dag.py": HEAD + source})
    for conf, complaint in [
        ("{", "not JSON"),
        ("[]", "must be a JSON object"),
        ("{}", "`size` has no default"),
        (json.dumps({"size": "big"}), "`size` is invalid: 'big' is not of type 'integer'"),
    ]:
        finished = run("dag.py", "--conf", conf)
        assert (finished.status, complaint in finished.stderr) == (2, True), finished.stderr
