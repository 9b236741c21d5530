"""What `leoflow_run` gives. tests/examples/test_daily_sales.py uses it through pytest."""

import contextlib
import datetime as dt
import subprocess
import sys

import pytest

from leoflow_compiler import UsageError
from leoflow_compiler.pytest_plugin.runs import CompiledProject, DagRunner
from sources import write_files

pytestmark = pytest.mark.slow

SOURCE = """
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG, BaseHook, Variable, task

    with DAG("shop", params={"region": "us"}):

        @task.branch
        def choose():
            raise NotImplementedError

        @task(multiple_outputs=True)
        def fetch():
            raise NotImplementedError

        @task(retries=3)
        def use(since, ds, params):
            connection = BaseHook.get_connection("db")
            print("password", connection.password)
            return since, ds, params["region"], Variable.get("limits", deserialize_json=True), connection.host

        @task
        def other():
            pass

        fetched = fetch()
        choose() >> [fetched, other()]
        use(fetched["since"])

    with DAG("feeds"):
        [FileSensor(task_id="hard", filepath="a"), FileSensor(task_id="soft", filepath="b", soft_fail=True)]

    with DAG("fan"):
        names = task(lambda: [], task_id="names")()
        loaded = task(lambda name, size: name, task_id="load").expand(name=names, size=[1, 2])
        loaded >> task(lambda: "done", task_id="report")()

    with DAG("gates"):
        gates = task.short_circuit(lambda name: name, task_id="gate").expand(name=["a", "b"])
        gates >> task(lambda name: name, task_id="after").expand(name=["a", "b"])
"""
SINCE = dt.date(2025, 1, 1)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    files = {"dag.py": SOURCE, "leoflow.yaml": "features: [dynamic-mapping]"}
    return CompiledProject.of([write_files(tmp_path_factory.mktemp("shop"), files)], None)


@pytest.fixture
def run(compiled):
    # No task may need Airflow.
    with contextlib.closing(DagRunner(compiled, "/no/python")) as runner:
        yield runner


def test_a_dag_with_canned_results(run):
    result = run(
        "shop",
        date=dt.date(2025, 3, 1),
        conf={"region": "eu"},
        variables={"limits": {"rows": 5}},
        connections={"db": "postgres://me:fake-password@db.test"},
        results={"choose": "fetch", "fetch": {"since": SINCE}},
    )
    assert result.states == {"choose": "success", "fetch": "success", "other": "skipped", "use": "success"}
    assert result.results["use"] == (SINCE, "2025-03-01", "eu", {"rows": 5}, "db.test")
    assert "password ***" in result.logs["use"]


def test_one_task_gets_no_retry_and_none_of_the_shells_connections(run, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_DB", "postgres://production.test")
    result = run("shop", task="use", results={"fetch": {"since": SINCE}})
    assert result.states == {"use": "failed"} and "AIRFLOW_CONN_DB" in result.errors["use"]


def test_mistakes_are_named(run):
    with pytest.raises(UsageError, match="`fetc`, which is no task"):
        run("shop", results={"fetc": 1})
    with pytest.raises(UsageError, match="no DAG `shops`"):
        run("shops")


def test_a_canned_sensor_is_met_or_times_out(run):
    unmet = run("feeds", results={"hard": False, "soft": False})
    assert unmet.states == {"hard": "failed", "soft": "skipped"}
    assert unmet.errors["hard"].startswith("AirflowSensorTimeout")
    skip = type("AirflowSkipException", (Exception,), {})
    met = run("feeds", results={"hard": True, "soft": skip()})
    assert met.states == {"hard": "success", "soft": "skipped"} and met.xcoms["hard"] == {}


def test_canned_mapped_tasks_need_no_airflow(run):
    result = run("fan", results={"names": ["a"], "load": ["a1", "a2"]})
    assert result.results == {"names": ["a"], "load[0]": "a1", "load[1]": "a2", "report": "done"}
    states = run("gates", results={"gate": [True, False], "after": [1, 2]}).states
    assert (states["after[0]"], states["after[1]"]) == ("success", "skipped")


@pytest.mark.parametrize(
    ("dag_id", "task", "value", "cause"),
    [
        ("shop", "choose", "fetc", "`fetc`, which is no task or group"),
        ("shop", "choose", 3, "a branch must return"),
        ("shop", "fetch", [1], "must be a dict"),
        ("shop", "other", [float("nan")], "NaN"),
        ("shop", "other", object(), "object"),
        ("fan", "names", "ab", "mapped over this result"),
    ],
)
def test_a_canned_result_that_airflow_rejects_fails_its_task(run, dag_id, task, value, cause):
    result = run(dag_id, task=task, results={task: value})
    assert result.states == {task: "failed"} and cause in result.errors[task]


def test_a_traceback_starts_in_the_tasks_own_code(run):
    log = run("shop", task="fetch").logs["fetch"]
    assert "in fetch" in log and "leoflow_runner" not in log


def test_a_root_folder_that_pytest_took_from_the_python_is_not_compiled(tmp_path):
    write_files(tmp_path, {"project/test_it.py": "def test_it(leoflow_run): pass", "env/python": ""})
    command = [sys.executable, "-m", "pytest", "--leoflow-python", str(tmp_path / "env/python")]
    finished = subprocess.run(command, cwd=tmp_path / "project", capture_output=True, text=True)
    assert finished.returncode == 1 and "write --leoflow-python=EXE" in finished.stdout
