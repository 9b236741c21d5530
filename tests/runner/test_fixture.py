"""What `leoflow_run` gives. tests/examples/test_daily_sales.py uses it through pytest."""

import contextlib
import datetime as dt

import pytest

from leoflow_compiler import UsageError
from leoflow_compiler.pytest_plugin.runs import CompiledProject, DagRunner
from sources import write_files

pytestmark = pytest.mark.slow

SOURCE = """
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
"""
SINCE = dt.date(2025, 1, 1)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    return CompiledProject.of([write_files(tmp_path_factory.mktemp("shop"), {"dag.py": SOURCE})], None)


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
