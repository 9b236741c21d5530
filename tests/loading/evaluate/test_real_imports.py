import json

import pytest

from leoflow_compiler.pipeline.run import compile_paths

SITE = {
    "site/acme_flows-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: Acme_Flows\nVersion: 1.0\n",
    "site/acme_flows-1.0.dist-info/RECORD": "flowmaker/__init__.py,,\n",
    "site/airflow/__init__.py": "raise SystemExit('real Airflow was imported')",
    "site/flowmaker/command.txt": "ls",
    "site/flowmaker/__init__.py": """
        import os
        import settings_reader
        from airflow import DAG
        from airflow.operators.bash_operator import BashOperator
        from airflow.providers.snowflake.hooks.snowflake import SnowflakeHook

        HERE = os.path.dirname(__file__)

        def build(name):
            with DAG(name) as dag, open(os.path.join(HERE, "command.txt")) as command:
                env = {"A": os.getenv("A"), "B": settings_reader.setting("B"), "C": settings_reader.stamp()}
                BashOperator(task_id="run", bash_command=command.read(), env=env, cwd=HERE)
            return dag

        def quietly(name):
            try:
                return build(name).no_such_attribute
            except:
                return None
    """,
    "site/settings_reader.py": """
        import datetime, os

        def setting(name):
            return os.environ.get(name)

        def stamp():
            return datetime.datetime.now().isoformat()
    """,
    "work/leoflow.yaml": "real_imports: [flowmaker]",
    "work/dag.py": "import flowmaker\ndag = flowmaker.build('made')",
}


@pytest.fixture
def build(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    return lambda files: compile_paths([project(SITE | files) / "work/dag.py"]).files[0]


@pytest.mark.parametrize("listed", ["flowmaker", "acme-flows"])
def test_a_listed_package_runs_against_the_shim(build, listed, tmp_path):
    result = build({"work/leoflow.yaml": f"real_imports: [{listed}]"})
    assert result.diagnostics == ()
    text = result.artifacts[0].text
    document = json.loads(text)
    args = document["tasks"][0]["args"]
    assert document["dependencies"] == ["acme-flows"]
    assert args["bash_command"] == "ls"
    assert [list(value) for value in args["env"].values()] == [["$runtime"]] * 3
    assert args["cwd"] == {"$runtime": "'<site-packages>/flowmaker'"}
    read = {path for access, path in result.inputs if access == "read"}
    names = ("flowmaker/__init__.py", "flowmaker/command.txt", "settings_reader.py")
    assert {str(tmp_path / "site" / name) for name in names} <= read


def test_a_variable_that_a_needed_library_reads_on_import_is_reported(build):
    reader = """
        import os
        STAGE = os.getenv("STAGE", "dev")
        def setting(name): return STAGE
        def stamp(): return ""
    """
    [warning] = build({"site/settings_reader.py": reader}).diagnostics
    assert (warning.rule, warning.line) == ("assumed-environment", 1)
    assert "`settings_reader` reads the environment variable `STAGE`" in warning.message


def test_a_known_librarys_own_switches_are_reported_only_if_the_project_reads_them(build):
    library = """
        import os
        os.getenv("NBFORMAT_EARLY")
        def reads(): return "a" if os.environ.get("NBFORMAT_VALIDATOR") else "b"
    """
    own = "import os, flowmaker\nif flowmaker.nbformat.reads() == 'b' and os.getenv('NBFORMAT_OURS'): pass"
    files = {"site/nbformat.py": library, "site/flowmaker/__init__.py": "import nbformat", "work/dag.py": own}
    [warning] = build(files).diagnostics
    assert warning.names("env") == ["NBFORMAT_OURS"]


def test_a_swallowed_gap_in_the_shim_is_an_error(build):
    [error] = build({"work/dag.py": "import flowmaker\nflowmaker.quietly('made')"}).diagnostics
    assert (error.severity, error.span.line) == ("error", 2)
    assert "no_such_attribute" in error.message


def test_a_needed_library_gets_the_shim_too(build):
    reader = "from airflow.sdk import Variable\nsetting = Variable.get\nstamp = str"
    document = json.loads(build({"site/settings_reader.py": reader}).artifacts[0].text)
    assert document["tasks"][0]["args"]["env"]["B"] == {"$runtime": "Variable.get('B')"}


@pytest.mark.parametrize(
    ("listed", "cure"), [("no_such_maker", "pip install no_such_maker"), ("airflow", "connectors")]
)
def test_what_cannot_run_is_refused(project, leoflow, listed, cure):
    project({"leoflow.yaml": f"real_imports: [{listed}]", "dag.py": "from airflow import DAG"})
    finished = leoflow("check")
    assert finished.status == 2 and cure in finished.stdout + finished.stderr


def test_constructors_show_their_own_parameters(build):
    source = """
        from inspect import signature
        from airflow.sdk import DAG, BaseOperator
        from airflow.providers.standard.operators.python import BranchPythonOperator, PythonOperator
        from airflow.providers.standard.sensors.bash import BashSensor

        def names(kind):
            return set(signature(kind.__init__).parameters)

        assert {"schedule", "tags"} < names(DAG) and {"task_id", "retries"} < names(BaseOperator)
        assert "bash_command" in names(BashSensor) and not {"mode", "retries"} & names(BashSensor)
        assert "mode" in names(BashSensor.__base__)
        assert names(BranchPythonOperator) == names(PythonOperator) > {"python_callable"}
    """
    assert build({"work/dag.py": source}).diagnostics == ()
