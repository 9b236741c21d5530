"""A task's `executor`, against the pin of `core.executor`."""

import json

import pytest

from compiling import compile_paths
from sources import write_files

SETTING = "LocalExecutor, pods:KubernetesExecutor,acme.run.Batch"
HEAD = """
import os
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, BaseOperator, task

class Fixed(BaseOperator):
    def __init__(self, on, **kwargs):
        super().__init__(executor=on, **kwargs)

class Spark(BaseOperator):
    def __init__(self, executor, **kwargs):
        super().__init__(**kwargs)
        self.size = executor

with DAG("{name}") as dag:
    {statement}
"""
TAKEN = {
    "short": 'BaseOperator(task_id="a", executor="LocalExecutor")',
    "path": 'BaseOperator(task_id="a", executor="airflow.executors.local_executor.LocalExecutor")',
    "alias": 'BaseOperator(task_id="a", executor="pods")',
    "behind_alias": 'BaseOperator(task_id="a", executor="KubernetesExecutor")',
    "own_class": 'BaseOperator(task_id="a", executor="Batch")',
    "empty": 'BaseOperator(task_id="a", executor="")',
    "another_meaning": 'Spark(task_id="a", executor="large")',
    "corrected": 'BaseOperator(task_id="a", executor="Local").executor = "pods"',
}
REFUSED = {
    "misspelt": 'BaseOperator(task_id="a", executor="LocalExecuter")',
    "not_configured": 'BaseOperator(task_id="a", executor="CeleryExecutor")',
    "default": 'BaseOperator(task_id="a", default_args={"executor": "Pods"})',
    "assigned": 'BaseOperator(task_id="a").executor = "Pods"',
    "by_constructor": 'Fixed(task_id="a", on="Pods")',
    "decorated": 'task(task_id="a", executor="Pods")(lambda: 1)()',
    "mapped": 'BashOperator.partial(task_id="a", executor="Pods").expand(bash_command=["ls"])',
}


def written(root, cases, pins):
    files = {f"{name}.py": HEAD.format(name=name, statement=one) for name, one in cases.items()}
    return write_files(root, files | {"leoflow.yaml": f"features: [dynamic-mapping]\ncompile: {pins}"})


def findings(root):
    found = {}
    for result in compile_paths([root]).files:
        found[result.file.rpartition("/")[2].removesuffix(".py")] = list(result.diagnostics)
    return found


@pytest.fixture(scope="module")
def pinned(tmp_path_factory):
    pins = json.dumps({"config": {"core.executor": SETTING}})
    return written(tmp_path_factory.mktemp("executors"), TAKEN | REFUSED, pins)


def test_only_a_pinned_executor_is_taken(pinned):
    found = findings(pinned)
    rules = {name: [one.rule for one in each] for name, each in found.items()}
    assert rules == {name: [] for name in TAKEN} | {name: ["unknown-executor"] for name in REFUSED}
    assert found["misspelt"][0].help == "did you mean `LocalExecutor`?"


@pytest.mark.long
def test_airflow_agrees(pinned, leoflow, airflow_python, airflow_env):
    finished = leoflow("verify", pinned, "--format=json", "--python", airflow_python, env=airflow_env)
    outcomes = {one["file"].rpartition("/")[2][:-3]: one["outcome"] for one in finished.json["files"]}
    assert outcomes == dict.fromkeys(TAKEN, "equal") | dict.fromkeys(REFUSED, "unloadable")


@pytest.mark.parametrize(
    ("executor", "pins"),
    [
        ('"LocalExecutor"', "{}"),
        ('os.getenv("ON")', "{config: {core.executor: LocalExecutor}}"),
        ('"CeleryExecutor"', '{config: {core.executor: "LocalExecutor;sales=CeleryExecutor"}}'),
    ],
)
def test_what_cannot_be_checked_is_a_warning(executor, pins, tmp_path):
    root = written(tmp_path, {"a": f'BaseOperator(task_id="a", executor={executor})'}, pins)
    assert [(one.rule, one.severity) for one in findings(root)["a"]] == [("unchecked-executor", "warning")]


def test_a_pin_from_a_file_is_used_and_not_quoted(tmp_path):
    (tmp_path / "ci.env").write_text("AIRFLOW__CORE__EXECUTOR=Podz:KubernetesExecutor")
    [found] = findings(written(tmp_path, {"a": REFUSED["assigned"]}, "{env_file: ci.env}"))["a"]
    assert found.rule == "unknown-executor" and "Podz" not in found.help and "hidden" not in found.help
