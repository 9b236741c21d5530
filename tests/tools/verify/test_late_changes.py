"""Collections that are changed after Airflow's authoring API was given them."""

import json
import os
from dataclasses import replace
from unittest import mock

import pytest

from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.tools.verify.referee import start_referee

SOURCE = """
from airflow.providers.http.operators.http import HttpOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, Asset, BaseOperator, Param, TaskGroup, task, task_group

def f(**kwargs): ...

@task
def g(x=None, y=None): ...

class Own(BaseOperator):
    def __init__(self, held, copied, **kwargs):
        super().__init__(**kwargs)
        self.held, self.copied = held, list(copied)

empty, full, own, copied, names, inner = {}, {"a": "b"}, ["a"], ["a"], ["a"], ["a"]
assets, callbacks, resources, actions = [Asset("first")], [f], {"cpus": 1}, ["can_read"]
schedule, roles, defaults = [Asset("start", extra=full)], {"ops": actions}, {"env": full}

with DAG(
    "late", schedule=schedule, tags=names, user_defined_filters=empty, access_control=roles, default_args=defaults,
    on_failure_callback=callbacks, params={"p": Param(inner, type="array")},
):
    PythonOperator(task_id="python", python_callable=f, op_kwargs=empty, op_args=names)
    HttpOperator(task_id="empty", headers=empty)
    HttpOperator(task_id="full", headers=full)
    HttpOperator(task_id="through_attribute", headers=empty).headers["own"] = "x"
    BashOperator(task_id="same", bash_command="true", env=empty)
    BashOperator(task_id="default", bash_command="true")
    EmptyOperator(
        task_id="base", executor_config=empty, resources=resources, outlets=assets, email=names,
        on_failure_callback=callbacks, params={"q": names},
    )
    ExternalTaskSensor(task_id="reworked", external_dag_id="other", external_task_ids=names)
    ExternalTaskSensor(task_id="unchanged", external_dag_id="other", external_task_ids=["a"])
    Own(task_id="own", held=own, copied=copied)
    g(names, y=empty)
    g.override(task_id="mapped_g", outlets=assets).partial(y=empty).expand(x=names)
    HttpOperator.partial(
        task_id="mapped", headers=empty, outlets=assets, on_failure_callback=callbacks, executor_config=empty
    ).expand(endpoint=names)
    with TaskGroup("group", default_args=defaults):
        BashOperator(task_id="bash", bash_command="true")
    task_group(group_id="each")(lambda x: g(x)).expand(x=names)

for collection in (own, copied, names, inner):
    collection.append("late")
empty["late"] = full["late"] = "x"
assets.append(Asset("late"))
schedule.append(Asset("late"))
callbacks.append(print)
actions.append("can_edit")
roles["late"] = ["can_read"]
resources["ram"] = 1
defaults["retries"] = 5
"""


@pytest.fixture(scope="module")
def compilation(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    (root / "leoflow.yaml").write_text("connectors: [http]\nfeatures: [dynamic-mapping]\n")
    (root / "dag.py").write_text(SOURCE)
    return compile_paths([root / "dag.py"])


@pytest.fixture
def document(compilation):
    return json.loads(compilation.artifacts[0].text)


@pytest.fixture(scope="module")
def differences(compilation, airflow_python, airflow_env):
    (result,) = compilation.files

    def judge(document):
        changed = replace(result, artifacts=(result.artifacts[0]._replace(text=json.dumps(document)),))
        verdict = referee.judge(changed, compilation.configs[result.file])
        assert verdict.outcome in ("equal", "different"), verdict
        return [(one.task_id, one.field) for one in verdict.differences.get("late", ())]

    with mock.patch.dict(os.environ, airflow_env, clear=True), start_referee(str(airflow_python)) as referee:
        yield judge


def task_of(document, task_id):
    return next(task for task in document["tasks"] if task["task_id"] == task_id)


def test_airflow_agrees(document, differences):
    assert differences(document) == []


@pytest.mark.parametrize(
    ("task_id", "argument", "right", "wrong"),
    [
        ("python", "op_kwargs", {}, {"late": "x"}),
        ("python", "op_args", ["a", "late"], ["a"]),
        ("empty", "headers", {}, {"late": "x"}),
        ("full", "headers", {"a": "b", "late": "x"}, {"a": "b"}),
        ("through_attribute", "headers", {"own": "x"}, {}),
        ("same", "env", {"late": "x"}, {}),
        ("default", "env", {"a": "b", "late": "x"}, {"a": "b"}),
        ("group.bash", "env", {"a": "b"}, {"a": "b", "late": "x"}),
        ("base", "executor_config", {}, {"late": "x"}),
        ("base", "resources", {"cpus": 1}, {"cpus": 1, "ram": 1}),
        ("own", "held", ["a", "late"], ["a"]),
        ("mapped", "headers", {"late": "x"}, {}),
    ],
)
@pytest.mark.long
def test_the_value_is_airflows_and_verify_notices_another(
    document, differences, task_id, argument, right, wrong
):
    arguments = task_of(document, task_id)["args"]
    assert arguments[argument] == right
    arguments[argument] = wrong
    assert differences(document) == [(task_id, f"args.{argument}")]


def test_a_reworked_argument_is_a_run_time_value_only_if_it_changed(document):
    assert "$runtime" in task_of(document, "reworked")["args"]["external_task_ids"]
    assert task_of(document, "reworked")["from_source"]
    assert "$runtime" in task_of(document, "own")["args"]["copied"]
    assert task_of(document, "unchanged")["args"]["external_task_ids"] == ["a"]


def test_a_task_keeps_the_params_that_its_dag_had(document):
    assert document["params"]["p"]["default"] == ["a", "late"]
    assert task_of(document, "same")["params"]["p"]["default"] == ["a"]


def test_verify_notices_a_role_that_was_added_too_late(document, differences):
    assert document["options"]["access_control"] == {"ops": ["can_read"]}
    document["options"]["access_control"]["late"] = ["can_read"]
    assert differences(document) == [(None, "access_control")]


def test_a_template_extension_that_is_not_text_is_an_error(project):
    source = """
        from airflow.providers.standard.operators.python import PythonOperator
        from airflow.sdk import DAG

        with DAG("d"):
            PythonOperator(task_id="t", python_callable=print, op_args=["a"], templates_exts=[1])
    """
    (result,) = compile_paths([project({"dag.py": source}) / "dag.py"]).files
    assert [(found.rule, found.line) for found in result.diagnostics] == [("invalid-argument", 5)]
