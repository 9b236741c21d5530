"""What a library's function or class is called isn't known from the name that imports it."""

import json
from pathlib import Path

import pytest

from compiling import compile_paths
from sources import write_files

SETTINGS = """
dependencies: [requests, tenacity]
providers: [http]
compile: {calls: {requests.exceptions.CompatJSONDecodeError.__name__: JSONDecodeError}}
"""
START = """
import functools, operator, requests, tenacity
from airflow.providers.http.hooks.http import HttpHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, task, task_group

def logged(function, name=None):
    @functools.wraps(function)
    def inner(*args, **kwargs):
        return function(*args, **kwargs)
    if name:
        inner.__name__ = name
    return inner

def named(task_id):
    BashOperator(task_id=task_id, bash_command="true")

@tenacity.retry
def retried():
    pass

def plain():
    named("inner")
"""
REFUSED = {
    "alias": "named(requests.exceptions.BaseHTTPError.__name__)",
    "qualified": "named(requests.get.__qualname__)",
    "module": "named(requests.get.__module__)",
    "package": "import requests.packages.urllib3 as vendored; named(vendored.__name__)",
    "getter": "named(operator.attrgetter('__name__')(requests.get))",
    "wrapper": "named(logged(logged(requests.get)).__name__)",
    "wrapper_as_task": "task(logged(requests.get))()",
    "wrapper_as_group": "task_group(logged(retried))()",
    "shim": "named(DAG.__module__)",
}
# By case: the statement, and the id of the task that it builds.
KNOWN = {
    "catalogued": ("named(f'{HttpHook.__module__}.{HttpHook.__qualname__}')", "airflow.providers.http.hooks.http.HttpHook"),
    "operator": ("named(BashOperator.__name__)", "BashOperator"),
    "own": ("named(logged(plain).__name__)", "plain"),
    "renamed": ("task(logged(requests.get, 'fetch'))()", "fetch"),
    "renamed_group": ("task_group(logged(plain, 'outer'))()", "outer.inner"),
    "given": ("task(task_id='fetch')(logged(retried))()", "fetch"),
    "callable": ("PythonOperator(task_id='fetch', python_callable=logged(requests.get))", "fetch"),
    "pinned": ("named(requests.exceptions.CompatJSONDecodeError.__name__)", "JSONDecodeError"),
}  # fmt: skip
ARGUMENTS = [
    *(f"requests.get.{name}" for name in ("__name__", "__qualname__", "__module__", "__doc__")),
    *("requests.__file__", "requests.Session().__doc__", "BashOperator.__doc__", "DAG.__doc__"),
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    statements = REFUSED | {case: statement for case, (statement, _) in KNOWN.items()}
    statements["arguments"] = (
        f"PythonOperator(task_id='a', python_callable=print, op_args=[{', '.join(ARGUMENTS)}])"
    )
    files = {"leoflow.yaml": SETTINGS}
    for case, statement in statements.items():
        files[f"of_{case}.py"] = f"{START}\nwith DAG({case!r}):\n    {statement}\n"
    compiled = compile_paths([write_files(tmp_path_factory.mktemp("names"), files)])
    return {Path(result.file).stem.removeprefix("of_"): result for result in compiled.files}


def only_task(result):
    assert list(result.diagnostics) == []
    [task] = json.loads(result.artifacts[0].text)["tasks"]
    return task


@pytest.mark.parametrize("case", REFUSED)
def test_a_shape_cannot_rest_on_a_name_that_only_the_library_knows(results, case):
    assert [found.rule for found in results[case].diagnostics] == ["runtime-shape"]


@pytest.mark.parametrize("case", KNOWN)
def test_a_name_is_known_from_the_catalog_the_project_or_a_pin(results, case):
    assert only_task(results[case])["task_id"] == KNOWN[case][1]


def test_in_an_argument_it_is_a_run_time_value(results):
    given = only_task(results["arguments"])["args"]["op_args"]
    for written, value in zip(ARGUMENTS, given, strict=True):
        assert value["$runtime"].endswith(written)
    assert list(only_task(results["callable"])["args"]["python_callable"]) == ["$runtime"]
