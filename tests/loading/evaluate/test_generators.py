"""gusty and dag-factory require Airflow, so they are found in the referee's environment."""

import json

import pytest

STANDARD = "airflow.providers.standard"
BASH = f"{STANDARD}.operators.bash.BashOperator"
SQL = "airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator"
S3_SENSOR = "airflow.providers.amazon.aws.sensors.s3.S3KeySensor"

GUSTY = {
    "leoflow.yaml": """
        real_imports: [gusty]
        connectors: [aws]
        compile: {env: {GUSTY_HOME: /opt/airflow}}
        paths: {/opt/airflow: .}
    """,
    "dags/make.py": """
        # An Airflow DAG for each folder.
        import os
        from gusty import create_dags

        create_dags(os.path.join(os.path.dirname(__file__), "flows"), globals(), wait_for_defaults={"mode": "reschedule"})
    """,
    "dags/flows/orders/METADATA.yml": """
        schedule: "0 6 * * *"
        tags: [sales]
        default_args:
          owner: data
          start_date: !days_ago 2
          retries: 2
          retry_delay: !timedelta
            minutes: 3
    """,
    "dags/flows/orders/wait.yml": f"""
        operator: {S3_SENSOR}
        bucket_key: orders.csv
        bucket_name: !env_var BUCKET
        external_dependencies:
          - stock: all
    """,
    "dags/flows/orders/load/METADATA.yml": "dependencies: [wait]\ntooltip: Loading",
    "dags/flows/orders/load/copy.sql": f"---\noperator: {SQL}\nconn_id: dwh\nnote: unused\n---\nSELECT 1",
    "dags/flows/orders/load/count.py": """
        # ---
        # python_callable: count
        # dependencies: [copy]
        # ---

        def count():
            return 1
    """,
    "dags/flows/orders/publish/METADATA.yml": "dependencies: [load]",
    "dags/flows/orders/publish/tell.yml": f"""
        operator: {BASH}
        multi_task_spec:
          tell_eu: {{bash_command: echo eu}}
          tell_us: {{bash_command: echo us}}
    """,
    "dags/flows/orders/greet.yml": "operator: local.GreetOperator\nwhom: world",
    "operators/greet_operator.py": """
        from airflow.sdk import BaseOperator

        class GreetOperator(BaseOperator):
            def __init__(self, whom, **kwargs):
                super().__init__(**kwargs)
                self.whom = whom
    """,
}
FACTORY = {
    "leoflow.yaml": """
        real_imports: [dag-factory]
        connectors: [aws]
        features: [dynamic-mapping]
        packages: {acme: lib}
        compile: {config: {core.dags_folder: /opt/airflow/dags}}
        paths: {/opt/airflow/dags: dags}
    """,
    "dags/make.py": """
        # Airflow DAGs from YAML.
        from dagfactory import load_yaml_dags

        load_yaml_dags(globals())
    """,
    "dags/.airflowignore": "defaults.yml",
    "dags/defaults.yml": "default_args: {owner: data, start_date: 2025-01-01}",
    "dags/sales/defaults.yml": "default_args: {retries: 2}",
    "dags/sales/daily/orders.yml": f"""
        orders:
          schedule: "0 6 * * *"
          template_searchpath: /opt/airflow/dags/sql
          task_groups:
            load: {{tooltip: Loading, dependencies: [wait]}}
          tasks:
            wait:
              operator: {S3_SENSOR}
              bucket_key: orders.csv
              bucket_name: $BUCKET
              mode: reschedule
              timeout: 600
            copy:
              operator: {SQL}
              sql: copy.sql
              task_group_name: load
              outlets:
                - {{__type__: airflow.sdk.Asset, uri: "x://orders"}}
    """,
    "dags/sql/copy.sql": "SELECT 1",
    "dags/sums.yml": f"""
        sums:
          schedule: ["x://orders"]
          tasks:
            numbers:
              operator: {STANDARD}.operators.python.PythonOperator
              python_callable_name: numbers
              python_callable_file: /opt/airflow/dags/steps.py
            double:
              decorator: airflow.sdk.task
              python_callable: acme.maths.double
              expand: {{n: +numbers_again}}
              dependencies: [numbers_again]
            numbers_again: {{decorator: airflow.sdk.task, python_callable: steps.numbers}}
            greet: {{operator: {BASH}, bash_command: "echo hello $WHOM", dependencies: [numbers]}}
    """,
    "dags/steps.py": "def numbers():\n    return [1, 2]",
    "lib/maths.py": "def double(n):\n    return 2 * n",
}


@pytest.fixture
def env(airflow_python, airflow_env):
    return {"VIRTUAL_ENV": str(airflow_python.parent.parent), "AWS_EC2_METADATA_DISABLED": "true"}


def compiled(leoflow, root, env):
    finished = leoflow("compile", "dags/make.py", env=env)
    assert finished.status == 0, finished
    text = (root / "build/orders/dag.json").read_text()
    assert root.name.replace("_", "") not in text.replace("_", "") and env["VIRTUAL_ENV"] not in text
    document = json.loads(text)
    return document, {task["task_id"]: task for task in document["tasks"]}


@pytest.mark.parametrize("files", [GUSTY, FACTORY], ids=["gusty", "dag-factory"])
@pytest.mark.long
def test_equal_to_airflow(files, project, leoflow, airflow_python, env):
    project(files)
    finished = leoflow("verify", "dags/make.py", "--python", airflow_python, env=env)
    assert finished.status == 0 and "1 equal" in finished.stdout + finished.stderr, finished


def test_gusty(project, leoflow, env):
    document, tasks = compiled(leoflow, project(GUSTY), env)
    assert "gusty" in document["dependencies"]
    assert "$runtime" in document["start_date"]
    assert tasks["wait"]["args"]["bucket_name"] == {"$runtime": "os.environ.get('BUCKET')"}
    assert tasks["count"]["args"]["python_callable"]["$function"]["module"] == "dags.flows.orders.load.count"
    assert tasks["tell_eu"]["depends_on"] == ["copy", "count"]


def test_dag_factory(project, leoflow, env):
    document, tasks = compiled(leoflow, project(FACTORY), env)
    assert "dag-factory" in document["dependencies"]
    assert "env" not in document["assumes"]
    assert "BUCKET" in tasks["wait"]["args"]["bucket_name"]["$runtime"]
    assert (tasks["wait"]["args"]["bucket_key"], tasks["wait"]["retries"]) == ("orders.csv", 2)


def test_a_generated_dag_runs(project, leoflow, airflow_python, env):
    project(FACTORY)
    arguments = ("dags/make.py", "--dag", "sums", "--python", airflow_python, "--format", "json")
    finished = leoflow("run", *arguments, env=env | {"WHOM": "world"})
    assert finished.status == 0, finished
    results = {name: task["xcom"].get("return_value") for name, task in finished.json["tasks"].items()}
    assert (results["numbers"], results["greet"]) == ([1, 2], "hello world")


def test_a_dag_that_the_generator_drops_is_an_error(project, leoflow, env):
    project(FACTORY | {"dags/bad.yml": "bad:\n  tasks:\n    one: {retries: 1}"})
    found = leoflow("check", "dags/make.py", "--format", "json", env=env).json["diagnostics"]
    [error] = [one for one in found if one["severity"] == "error"]
    assert (error["file"], error["line"]) == ("dags/make.py", 4)
    assert "dags/bad.yml" in error["message"] and "'operator'" in error["message"]


def test_a_wrong_argument_shows_its_line_of_yaml(project, leoflow, env):
    project(
        FACTORY
        | {"dags/bad.yml": f"bad:\n  tasks:\n    one: {{operator: {BASH}, bash_command: ls, retrys: 1}}"}
    )
    finished = leoflow("check", "dags/make.py", env=env)
    assert "did you mean `retries`?" in finished.stdout and "dags/bad.yml:3" in finished.stdout, finished


def test_init_proposes_what_dag_factory_needs(project, leoflow, env):
    root = project(
        {
            "dags/make.py": FACTORY["dags/make.py"],
            "dags/one.yml": f"one:\n  tasks:\n    a: {{operator: {BASH}, bash_command: ls}}",
        }
    )
    assert leoflow("init", env=env).status == 0
    assert leoflow("compile", env=env).status == 0, (root / "leoflow.yaml").read_text()
    assert (root / "golden/one/dag.json").exists()
