"""`equal` means something only if the referee notices a wrong artifact."""

import contextlib
import json
import os
from dataclasses import replace
from unittest import mock

import pytest

from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.tools.verify.referee import start_referee

SOURCE = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG

with DAG("orders", schedule="0 6 * * *"):
    load = BashOperator(task_id="load", bash_command="echo load", retries=2, env={"REGION": "eu"})
    FileSensor(task_id="wait", filepath="orders.csv", mode="reschedule", timeout=600) >> load
"""
BASH = "airflow.providers.standard.operators.bash.BashOperator"
EMPTY = "airflow.providers.standard.operators.empty.EmptyOperator"


@pytest.fixture(scope="module")
def judge(tmp_path_factory, airflow_python, airflow_env):
    """Judges the artifact of SOURCE after changes to one task or, for None, to the DAG."""
    file = tmp_path_factory.mktemp("project") / "dag.py"
    file.write_text(SOURCE)
    compilation = compile_paths([file])
    (result,) = compilation.files
    (artifact,) = result.artifacts

    def run(task_id, changes):
        document = json.loads(artifact.text)
        {None: document, **{task["task_id"]: task for task in document["tasks"]}}[task_id].update(changes)
        tampered = replace(result, artifacts=(artifact._replace(text=json.dumps(document)),))
        return referee.judge(tampered, compilation.configs[result.file])

    with contextlib.ExitStack() as stack:
        with mock.patch.dict(os.environ, airflow_env, clear=True):
            referee = stack.enter_context(start_referee(str(airflow_python)))
        yield run


def found(verdict):
    assert verdict.outcome == "different"
    return [tuple(difference) for each in verdict.differences.values() for difference in each]


def test_an_untouched_artifact_is_equal(judge):
    verdict = judge(None, {})
    assert (verdict.outcome, verdict.differences) == ("equal", {})


@pytest.mark.parametrize(
    ("task_id", "field", "wrong", "right"),
    [
        ("load", "depends_on", [], ["wait"]),
        ("load", "operator_class", EMPTY, BASH),
        ("load", "retries", 3, 2),
        ("load", "trigger_rule", "all_done", "all_success"),
        ("load", "pool", "db", "default_pool"),
        ("wait", "mode", "poke", "reschedule"),
        (None, "catchup", True, False),
    ],
)
def test_a_changed_field_is_the_one_difference(judge, task_id, field, wrong, right):
    assert found(judge(task_id, {field: wrong})) == [(task_id, field, wrong, right)]


def test_a_changed_task_id_is_reported_from_both_sides(judge):
    assert found(judge("load", {"task_id": "store"})) == [
        ("load", "exists", False, True),
        ("store", "exists", True, False),
    ]


def test_a_changed_dag_id_is_reported_from_both_sides(judge):
    assert judge(None, {"dag_id": "refunds"}).differences == {
        "orders": [(None, "exists", False, True)],
        "refunds": [(None, "exists", True, False)],
    }


def test_a_changed_schedule_is_reported(judge):
    verdict = judge(None, {"schedule": {"kind": "cron", "expression": "0 7 * * *", "timezone": "UTC"}})
    assert found(verdict) == [(None, "schedule.expression", ["0 7 * * *"], ["0 6 * * *"])]


@pytest.mark.parametrize(
    ("args", "field"),
    [
        ({"bash_command": "echo load", "env": {"REGION": "us"}}, "args.env"),
        ({"bash_command": "echo load"}, "args.env"),
        ({"bash_command": "echo load", "env": {"REGION": "eu"}, "append_env": True}, "args.append_env"),
    ],
    ids=["changed", "dropped", "added"],
)
def test_a_wrong_argument_is_reported(judge, args, field):
    assert [difference[:2] for difference in found(judge("load", {"args": args}))] == [("load", field)]
